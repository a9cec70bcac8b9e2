import json

import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from kya.ledger import RefusedError, canon
from kya.ledger.format.canonical import MAX_BYTES, MAX_INTEGER, MAX_VALUES, parse, parse_stored
from tests.ledger.support import seeded

FLOATS = st.floats(-MAX_INTEGER, MAX_INTEGER) | st.floats(-1e-3, 1e-3)
SCALARS = st.none() | st.booleans() | st.integers(-MAX_INTEGER, MAX_INTEGER) | FLOATS | st.text()
# These sort differently as code points and as UTF-16.
NAMES = st.text("aB9é\ue000\uff21\U00010000\U0001f600", max_size=3) | st.text("aB_19", max_size=3)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner), max_leaves=12
)


@seeded(200)
@given(VALUES)
def test_bytes_equal_those_of_an_independent_rfc_8785_library(value):
    encoded = canon(value)
    assert encoded == rfc8785.dumps(value)
    assert canon(parse(json.dumps(value, indent=1))) == encoded
    assert canon(parse_stored(encoded)) == encoded


@pytest.mark.parametrize("exponent", [*range(-12, 16), -307, -323])
def test_numbers_of_every_magnitude_agree(exponent):
    numbers = [float(f"{digits}e{exponent}") for digits in ("1", "-1.5", "8.999999999999999")]
    assert canon(numbers) == rfc8785.dumps(numbers)


def test_every_character_below_u_0100_is_spelled_alike_on_the_fast_and_the_slow_path():
    text = "".join(map(chr, range(256))) + "\u2028\u2029\ufeff"
    for value in ([text], [text, 0.5]):
        assert canon(value) == rfc8785.dumps(value)


def test_values_on_which_sorted_python_json_differs():
    value = {"\uff21": [1e-7, 1.0, -0.0], "\U00010000": "é"}
    assert canon(value) == '{"\U00010000":"é","\uff21":[1e-7,1,0]}'.encode()


def test_a_lone_surrogate_stays_escaped():
    assert canon(parse_stored(b'["\\ud800"]')) == b'["\\ud800"]'


def test_a_float_subclass_is_a_number():
    class Measured(float):
        def __repr__(self):
            return "Measured()"

    assert canon(Measured(0.25)) == b"0.25"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"outcome":"pass","outcome":"fail"}', "'outcome' appears twice"),
        ('{"a":1,"\\u0061":1}', "'a' appears twice"),
        (str(2**53 + 1), "beyond 2"),
        ("1e999", "beyond 2"),
        pytest.param("9" * 5000, "beyond 2", id="digits"),
        ("NaN", "not a JSON number"),
        ('{"__proto__":1}', "banned"),
        ('"\ud800"', "surrogate"),
        ('{\n"a":1,\n}', "line 3"),
        ("", "not valid JSON"),
        pytest.param("[" * 100_000, "nested", id="deep"),
        pytest.param(" " * MAX_BYTES + "1", "larger", id="long"),
    ],
)
def test_text_is_refused(text, cause):
    with pytest.raises(RefusedError, match=cause):
        parse(text)


@pytest.mark.parametrize("value", [2**53, float("nan"), float("inf"), {1: 2}, b"x", {"a": {1}}])
def test_a_value_without_a_canonical_form_is_refused(value):
    with pytest.raises(RefusedError):
        canon(value)


def test_a_value_that_holds_itself_is_refused():
    loop = []
    loop += [loop, loop]
    with pytest.raises(RefusedError):
        canon(loop)


@pytest.mark.parametrize(
    ("make", "most"),
    [
        (lambda depth: json.loads("[" * depth + "0" + "]" * depth), 32),
        (lambda count: [0] * (count - 1), MAX_VALUES),
        (lambda size: "x" * (size - 2), MAX_BYTES),
    ],
)
def test_limits_are_exact(make, most):
    assert canon(make(most)) == rfc8785.dumps(make(most))
    with pytest.raises(RefusedError):
        canon(make(most + 1))
