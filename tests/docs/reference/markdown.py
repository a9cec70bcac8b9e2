"""The parts that the generated pages share."""


def document(title, source, *parts):
    mark = f"<!-- `make docs` writes this page from {source}. -->"
    return "\n\n".join([f"# {title}", mark, *parts]) + "\n"


def table(headings, rows):
    lines = [f"| {' | '.join(map(cell, row))} |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(headings), *lines[1:]])


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def code(names):
    return ", ".join(f"`{name}`" for name in names)
