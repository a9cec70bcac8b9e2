import pytest

# So that a disagreement shows both sides.
pytest.register_assert_rewrite("tests.torture.outlines.twins")
