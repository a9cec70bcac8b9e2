from tests.runtime import watched  # noqa: F401
