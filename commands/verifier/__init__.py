"""The independent verifier: one HTML file that shares no code with the rest."""

from importlib.resources import files

# They share one scope, in this order. The last one starts the program.
PARTS = (
    "types",
    "shapes",
    "canonical",
    "crypto",
    "events",
    "trees",
    "history",
    "reading",
    "cards",
    "holdings",
    "sorting",
    "verifying",
    "words",
    "browser",
    "node",
)


def verifier_page() -> bytes:
    """Join the script's parts into the page, unchanged, so that a reader can compare them."""
    source = files(__name__)
    script = b"\n".join((source / "script" / f"{name}.js").read_bytes() for name in PARTS)
    return (source / "page.html").read_bytes().replace(b"// SCRIPT\n", script)
