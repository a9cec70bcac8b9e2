"""The oracle's own reading of when two manifests are one build, row by row of the manual."""


def same_build(one, other):
    return why_one_build(one.design, other.design) is not None


def why_one_build(one, other):
    if _system(one) == _system(other):
        return "equal system"
    if one.version != other.version:
        return None
    if one.artifact and other.artifact and one.artifact != other.artifact:
        return None
    if one.version:
        return "same version"
    return "no version" if one.model == other.model or not (one.model and other.model) else None


def name_of(manifest):
    version = manifest.design.version
    return f"bot@{version}" if version else "bot"


def _system(design):
    """Where no files were hashed, the version stands in for them."""
    return design.harness, design.model, design.artifact or ("version", design.version)
