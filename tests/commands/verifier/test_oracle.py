"""On spoiled and dishonest bundles, the verifier answers as the Python audit does."""

import json
import shutil
from itertools import count

import pytest

from kya.ledger import sign
from kya.ledger.exchange.bundles.write import write_slice
from kya.ledger.format.times import HOUR, later
from kya.ledger.records.structure import GENESIS, GRANT, HANDOVER, RETIREMENT
from tests.commands.verifier.support import (
    HEAD,
    PIN,
    SLICE,
    WHOLE,
    audited,
    needs_node,
    outcome,
    verify,
    verify_all,
)
from tests.ledger.support import (
    NOW,
    forging,
    grow,
    hashed,
    key,
    key_record,
    new_ledger,
    read_lines,
    reading,
    receipt,
    reopen,
    write_lines,
)

pytestmark = needs_node


def each_change(value):
    """Yield copies of a JSON value, each with one leaf changed or one member added."""
    if isinstance(value, dict):
        yield {**value, "extra": 1}
        for name, member in value.items():
            yield from ({**value, name: changed} for changed in each_change(member))
    elif isinstance(value, list):
        yield [*value, hashed("extra")]
        for at, item in enumerate(value):
            yield from ([*value[:at], changed, *value[at + 1 :]] for changed in each_change(item))
    elif isinstance(value, str):
        yield value[:3] + ("2" if value[3:4] == "1" else "1") + value[4:]
    else:
        yield hashed("null") if value is None else value + 1


@pytest.mark.parametrize("bundle", [WHOLE, SLICE], ids=["whole", "slice"])
def test_no_change_to_a_member_of_any_kind_of_line_goes_unnoticed(bundle, tmp_path):
    lines, spoiled = read_lines(bundle), []
    kinds = [line["header"]["type"] if "header" in line else tuple(line) for line in lines]
    for at in {kind: at for at, kind in enumerate(kinds)}.values():
        before, line, after = lines[:at], lines[at], lines[at + 1 :]
        spoiled += [[*before, changed, *after] for changed in each_change(line)]
        spoiled += [before + after, [*before, line, line, *after], before]
    paths = [write_lines(tmp_path / str(number), case) for number, case in enumerate(spoiled)]
    results = verify_all({"bundle": path} for path in paths)
    assert {result["status"] for result in results} == {"failed", "refused"}
    for path, result in zip(paths, results, strict=True):
        status, first_bad = audited(path)
        assert result["status"] == status, (path, result)
        # The format fixes which event is named only in a whole ledger.
        if bundle == WHOLE and None not in (first_bad, result.get("firstBadEvent")):
            assert result["firstBadEvent"] == first_bad, (path, result)


def commit(*records, sealer="ledger", **header):
    """A step for the forger. A record may be a function of the ledger as it then stands."""

    def step(ledger):
        made = [record(ledger) if callable(record) else record for record in records]
        with forging(ledger) as forger:
            for record in made:
                forger.add(record, **header)
            forger.seal(sealer)
        return forger.chain

    return step


def keyed(schema, name, signer="ledger", /, **members):
    return lambda ledger: key_record(ledger, schema, name, signer, **members)


def retire(name, since=None):
    return commit(keyed(RETIREMENT, name, compromisedSince=since))


def hand_over(name, signer="ledger", recovery=None, then=(), sealer=None):
    record = keyed(HANDOVER, name, signer, recoveryKeyId=recovery and key(recovery).id)
    return commit(record, *then, sealer=sealer or name)


def novel(signer, stream, **members):
    return commit(sign({"schema": "x.novel/v1", **members}, key(signer)), streams=(stream,))


SECOND_GENESIS = {"schema": GENESIS, "format": 1, "origin": "x", "nonce": hashed(1)}
ERASURE = {"schema": "kya-ledger.erasure/v1", "original": hashed(1), "reason": "x", "erasedAt": NOW}
HONEST = {
    "an earlier compromise": [retire("lab", 5), retire("lab", 4)],
    "a compromise after a retirement": [retire("lab"), retire("lab", 0)],
    "a compromise as of itself": [retire("lab", 10)],
    "a handover": [hand_over("next"), commit(sealer="next")],
    "a new recovery key": [hand_over("next", "recovery", "heir"), hand_over("last", "heir")],
    "an unknown type": [novel("lab", "subject:" + hashed("a"), text="\ud800é𐀀", number=1e-7)],
    "an informative key record": [novel("ledger", "ledger", informative=True)],
}
DISHONEST = {
    "a later compromise": [retire("lab", 4), retire("lab", 4)],
    "retired twice": [retire("lab"), retire("lab")],
    "a compromise to come": [retire("lab", 11)],
    "the ledger key retires": [retire("ledger")],
    "the recovery key retires": [retire("recovery")],
    "a retired signer": [retire("lab"), commit(receipt(9, signer="lab"))],
    "a grant to a retired key": [retire("lab"), commit(keyed(GRANT, "lab", name="x"))],
    "a grant by the recovery key": [commit(keyed(GRANT, "lab", "recovery", name="x"))],
    "a grant for another state": [commit(keyed(GRANT, "lab", name="x", state=hashed(1)))],
    "a grant for another ledger": [commit(keyed(GRANT, "lab", name="x", ledger=hashed(1)))],
    "a grant with a line feed": [commit(keyed(GRANT, "lab", name="x\n"))],
    "a handover to a retired key": [retire("lab"), hand_over("lab")],
    "a retired recovery key": [retire("lab"), hand_over("next", "recovery", "lab")],
    "a stolen recovery": [hand_over("next", recovery="thief")],
    "a handover by a stranger": [hand_over("thief", "thief")],
    "a handover in mid-commit": [hand_over("next", then=[receipt(9)])],
    "the old key seals": [hand_over("next", sealer="ledger")],
    "a second genesis": [commit(sign({**SECOND_GENESIS, "recoveryKeyId": None}, key("ledger")))],
    "a stranger in the ledger stream": [novel("lab", "ledger", informative=True)],
    "an erasure in the ledger stream": [
        commit(sign({**ERASURE, "streams": ["ledger"]}, key("ledger")))
    ],
    "two times in a commit": [commit(receipt(9), at=later(NOW, 1))],
    "a header of another type": [commit(receipt(9), type="x.novel/v1")],
}
NEWER = {"an unknown key record": [novel("ledger", "ledger")]}


@pytest.fixture
def ledger(tmp_path):
    with new_ledger(tmp_path / "ledger") as made:
        grow(made)
        yield made


@pytest.mark.parametrize(
    ("status", "stories"), [("unanchored", HONEST), ("failed", DISHONEST), ("upgrade", NEWER)]
)
def test_whatever_the_key_holder_seals_both_agree(ledger, status, stories, tmp_path):
    paths = [tmp_path / f"{name}.jsonl" for name in stories]
    for path, steps in zip(paths, stories.values(), strict=True):
        with reopen(shutil.copytree(ledger.path, path.with_suffix(""))) as copy:
            chain = [step(copy) for step in steps][-1]
            events = [
                {"header": json.loads(header), "record": json.loads(record)}
                for header, record in copy.source.events(0, chain.size)
            ]
        contents = read_lines(WHOLE)[0] | {"head": chain.last, "events": chain.size}
        write_lines(
            path,
            [contents | {"ledger": ledger.view().authority.ledger_id, "originals": []}, *events],
        )
    for path, result in zip(paths, verify_all({"bundle": path} for path in paths), strict=True):
        assert (result["status"], outcome(result)) == (status, audited(path)), path.name


def test_heads_and_pins_expose_what_they_do_in_python(ledger, tmp_path):
    names = (tmp_path / str(number) for number in count())

    def exported(source, needs=None, **options):
        source.export(path := next(names), needs, **options)
        return path

    def pinned(source):
        source.pin(path := next(names), reading("a", "b"))
        return path

    early, early_pin = ledger.view().head, pinned(ledger)
    with reopen(shutil.copytree(ledger.path, tmp_path / "fork")) as fork:
        ledger.append([receipt(6, "b")])
        fork.append([receipt(7, "b")])
        head, pin = ledger.view().head, pinned(ledger)
        forked = exported(fork), exported(fork, reading("a"))
        fork.append([])
        forked += exported(fork), exported(fork, reading("b"))
    with new_ledger(tmp_path / "other", "stranger") as other:
        another = exported(other)
    damaged_pin = next(names)
    damaged_pin.write_text(pin.read_text().replace('"length": 3', '"length": 2'))
    whole, cut = exported(ledger), exported(ledger, head=early)
    cases = [
        *(("verified", {"bundle": whole, "head": each}) for each in (head, early)),
        *(("verified", {"bundle": whole, "pin": each}) for each in (pin, early_pin)),
        ("verified", {"bundle": exported(ledger, reading("a"), pin=early_pin), "pin": early_pin}),
        ("verified", {"bundle": exported(ledger, reading("z")), "head": head, "pin": pin}),
        ("refused", {"bundle": exported(ledger, reading("a")), "pin": early_pin}),
        ("refused", {"bundle": whole, "pin": damaged_pin}),
        *(("failed", {"bundle": each, "head": head}) for each in (cut, forked[0], another)),
        *(("failed", {"bundle": each, "pin": pin}) for each in (cut, *forked[:3], another)),
        ("failed", {"bundle": whole, "head": read_lines(whole)[4]["header"]["prev"]}),
    ]
    for (status, case), result in zip(cases, verify_all(case for _, case in cases), strict=True):
        assert (result["status"], audited(**case)[0]) == (status, status), (case, result)
    # A forked stream is proof enough, even where the slice has no path to the pin.
    assert "fork: the stream" in verify(forked[3], pin=pin)["reason"]


def test_a_slice_cannot_hide_a_retired_signer(ledger, tmp_path):
    for step in DISHONEST["a retired signer"]:
        step(ledger)
    view = ledger.view()
    with pytest.MonkeyPatch.context() as patch, (tmp_path / "slice").open("wb") as file:
        patch.setattr(type(view.authority), "why_silenced", lambda *_: None)
        write_slice(file, ledger.view(reading("a")), ledger.source, None, [])
    assert outcome(verify(tmp_path / "slice")) == audited(tmp_path / "slice") == ("failed", 12)


def test_a_slice_at_another_head_gets_no_verdict():
    earlier = json.loads(PIN.read_text())["head"]
    results = verify_all({"bundle": SLICE, "head": each} for each in (HEAD, earlier, hashed(1)))
    assert [(each["status"], each.get("givenHeadSeq")) for each in results] == [
        ("verified", 13),
        ("verified", 4),
        ("refused", None),
    ]


def test_a_newer_bundle_or_pin_asks_for_an_upgrade(tmp_path):
    bundle, pin = tmp_path / "bundle", tmp_path / "pin"
    bundle.write_text(WHOLE.read_text().replace("bundle/v1", "bundle/v2"))
    pin.write_text(PIN.read_text().replace("pin/v1", "pin/v2"))
    for case in ({"bundle": bundle}, {"bundle": WHOLE, "pin": pin}):
        assert outcome(verify(**case)) == audited(**case) == ("upgrade", None)


def test_lines_past_the_limits_are_damage(tmp_path):
    first = WHOLE.read_text().splitlines()[0]
    for line, says in {"[" * 10**6: "nested too deeply", " " * (2**24 + 1): "too long"}.items():
        (tmp_path / "big").write_text(f"{first}\n{line}")
        assert says in verify(tmp_path / "big")["reason"]


def test_a_clock_that_ran_backwards_is_reported_and_is_not_damage(ledger, tmp_path):
    ledger.clock.advance(-HOUR)
    ledger.append([])
    ledger.export(tmp_path / "all")
    result = verify(tmp_path / "all")
    assert (result["status"], result["clockReversals"]) == ("unanchored", [10])
