"""Any one changed, dropped, added or swapped line fails, with no head or pin to help."""

import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kya.ledger import KyaError, Ledger, VerificationError
from kya.ledger.format.canonical import sha256
from tests.ledger.support import grow, hashed, new_ledger, reading, receipt, seeded


class Sample:
    def __init__(self, path):
        self.path = path
        self.lines = path.read_text().splitlines(keepends=True)

    def failure(self, lines):
        self.path.write_text("".join(lines))
        with pytest.raises(KyaError) as caught:
            Ledger(self.path).close()
        return caught.value

    def with_line(self, number, line):
        return [*self.lines[:number], line, *self.lines[number + 1 :]]


@pytest.fixture(scope="module", params=["whole", "slice"])
def sample(request, tmp_path_factory):
    """A bundle with every kind of line that its form allows."""
    folder = tmp_path_factory.mktemp("bundle")
    with new_ledger(folder / "ledger") as ledger:
        ledger.pin(folder / "pin", head=grow(ledger)[0])
        with ledger.originals.receiving(digest := sha256(bytes(40)).hex()) as file:
            file.write(bytes(40))
        ledger.append([receipt(6, artifactDigest=digest)])
        needs = reading("a", "nobody") if request.param == "slice" else None
        ledger.export(folder / "bundle", needs, pin=folder / "pin", originals=True)
    Ledger(folder / "bundle").close()
    return Sample(folder / "bundle")


def changes(value):
    """Yield the value with each one of its parts changed, removed or added to."""
    if isinstance(value, dict):
        yield value | {"extra": 1}
        for name, member in value.items():
            yield {other: kept for other, kept in value.items() if other != name}
            yield from (value | {name: changed} for changed in changes(member))
    elif isinstance(value, list):
        yield [*value, hashed(0)]
        for n, item in enumerate(value):
            yield value[:n] + value[n + 1 :]
            yield from ([*value[:n], changed, *value[n + 1 :]] for changed in changes(item))
    elif isinstance(value, str):
        yield ("1" if value[0] != "1" else "2") + value[1:]
    else:
        yield hashed(0) if value is None else value + 1


def test_any_changed_member(sample):
    for number, line in enumerate(sample.lines):
        for changed in changes(json.loads(line)):
            error = sample.failure(sample.with_line(number, json.dumps(changed) + "\n"))
            assert number == 0 or isinstance(error, VerificationError)


@seeded(100)
@given(data=st.data())
def test_any_changed_character(sample, data):
    number = data.draw(st.integers(0, len(sample.lines) - 1))
    line = sample.lines[number]
    place = data.draw(st.integers(0, len(line) - 2))
    character = data.draw(st.sampled_from('01aZ"{]\\,é\0').filter(lambda c: c != line[place]))
    sample.failure(sample.with_line(number, line[:place] + character + line[place + 1 :]))


def test_any_dropped_line_or_end(sample):
    for number in range(len(sample.lines)):
        assert isinstance(sample.failure(sample.with_line(number, "")), VerificationError)
        sample.failure(sample.lines[:number])


def test_any_added_line(sample):
    for number, line in enumerate(sample.lines):
        for added in (line, sample.lines[0], sample.lines[2], "{}\n", "null\n"):
            error = sample.failure(sample.with_line(number, line + added))
            assert isinstance(error, VerificationError)


def test_any_two_swapped_lines(sample):
    for first, second in itertools.combinations(range(len(sample.lines)), 2):
        lines = list(sample.lines)
        lines[first], lines[second] = lines[second], lines[first]
        sample.failure(lines)


def test_a_repeated_member_is_refused_with_its_line(sample):
    line = sample.lines[3].replace('"outcome":"fail"', '"outcome":"pass","outcome":"fail"')
    error = sample.failure(sample.with_line(3, line))
    assert "line 4: the member 'outcome' appears twice" in str(error)


def test_a_torn_last_line_is_named_as_an_interrupted_copy(sample):
    error = sample.failure([*sample.lines[:5], sample.lines[5][:100]])
    assert "line 6: the file was cut short in mid-line" in str(error)


@pytest.mark.parametrize("line", ["[" * 100_000, "x" * (17 << 20)], ids=["deep", "long"])
def test_a_line_past_the_limits_is_refused(sample, line):
    assert "line 3: " in str(sample.failure(sample.with_line(2, line + "\n")))
