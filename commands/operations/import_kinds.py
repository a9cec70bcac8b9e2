"""Tell which kind of import some files need."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ..connectors.logs.readers import holds_only_calls
from .campaigns.kya_campaigns import holds_campaign_file


def kind_of_import(
    paths: Sequence[Path], *, tool_calls: bool, has_columns: bool
) -> Literal["campaign-file", "tool-calls", "logs"]:
    """Only eval logs come several at a time, and a file whose columns are named is a table."""
    is_alone = len(paths) == 1
    if is_alone and holds_campaign_file(paths[0]):
        return "campaign-file"
    if tool_calls or (is_alone and not has_columns and holds_only_calls(paths[0])):
        return "tool-calls"
    return "logs"
