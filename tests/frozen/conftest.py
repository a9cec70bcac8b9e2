from tests.frozen.rules_1 import first_release  # noqa: F401
