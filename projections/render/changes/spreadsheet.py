"""Text for a CSV file, such that a spreadsheet neither runs it nor reads it as something else."""

import re

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# A formula's first character, an error such as #N/A, our own mark, or space that could hide one.
_ACTIVE = re.compile(r"[=+\-@#'\s\uff1d\uff0b\uff0d\uff20]")
_CONVERTIBLE = re.compile(
    r"true|false"
    r"|(?=\D*\d)[\d\s.,:/%$€£¥()+-]+(?:e[+-]?\d+|[ap]m?)?"
    rf"|(?=\D*\d)[\d\s.,/-]*{_MONTH}[\d\s.,/-]*"
    r"|\d{4}-\d\d-\d\dT[\d:.]+",
    re.IGNORECASE,
)
# These come back from a spreadsheet as they went in.
_PLAIN_INTEGER = re.compile(r"0|[1-9][0-9]{0,10}")


def as_text_cell(text: str) -> str:
    """Put an apostrophe before text such as `=A1`, `007` or `1e5`. Removing one gives it back."""
    is_convertible = _CONVERTIBLE.fullmatch(text) and not _PLAIN_INTEGER.fullmatch(text)
    return f"'{text}" if is_convertible or _ACTIVE.match(text) else text
