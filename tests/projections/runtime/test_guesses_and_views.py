"""Doubts about what a call touched, who can settle them, and what lies under a view."""

import pytest

from kya.ledger.records.runtime import DOUBTS, TRACE_V1
from tests.runtime import READ, SHOP, findings, gaps, table

SEARCH = "query", {"words": "refunds"}, True
VIEW = "query", {"sql": "SELECT * FROM shop.recent"}, True


def as_first_release(part):
    def without(members, *names):
        return members and {name: members[name] for name in members.keys() - set(names)}

    return part | {
        "schema": TRACE_V1,
        "observer": without(part["observer"], "declared"),
        "calls": [without(call, *DOUBTS, "guessed", "schemas") for call in part["calls"]],
        "close": without(part["close"], "resources"),
    }


def declaring(watched, by="proxy", spots=(), **declared):
    parts = watched.parts(READ, spots=spots)
    parts[0]["observer"]["declared"].update(declared)
    watched.world.append(*parts, by=by)


def test_a_trace_that_noted_no_doubts_verifies_only_under_rules_1(watched):
    run = watched.claim().world.append(*map(as_first_release, watched.parts(READ)), by="proxy")
    assert watched.detect(head=run.head, rules=1).status == "VERIFIED"
    found = watched.detect()
    assert (found.status, f"waive POLICY {run.seqs[0]}" in gaps(found)) == ("UNVERIFIED", True)
    watched.record(READ)
    assert watched.detect(watched.waiving(run.seqs[0])).status == "VERIFIED"


def test_such_a_trace_still_verifies_a_claim_about_tools_alone(watched):
    watched.claim(read_tools=[], write_tools=["query"])
    watched.world.append(*map(as_first_release, watched.parts(READ)), by="proxy")
    assert watched.detect().status == "VERIFIED"


@pytest.mark.parametrize(("datasets", "status"), [(None, "VERIFIED"), (["orders"], "UNVERIFIED")])
def test_text_for_a_tool_that_may_write_matters_only_to_datasets(watched, datasets, status):
    watched.claim(write_tools=["add_tag"], datasets=datasets)
    watched.record(READ, ("add_tag", {"label": "checked"}, False))
    assert watched.detect().status == status


@pytest.mark.parametrize(
    ("declared", "status"),
    [
        ({"text": ["query.words"]}, "VERIFIED"),
        ({"text": ["words"]}, "VERIFIED"),
        ({"text": ["query.*"]}, "VERIFIED"),
        ({"text": ["search.words"]}, "UNVERIFIED"),
        ({"text": ["words"], "sql": ["query.words"]}, "UNVERIFIED"),
        ({"text": ["query.words"], "by": "assessor"}, "UNVERIFIED"),
        ({"text": ["query.words"], "by": "stranger"}, "UNVERIFIED"),
    ],
)
def test_only_the_same_observers_word_settles_an_earlier_doubt(watched, declared, status):
    watched.claim().record(SEARCH)
    declaring(watched, **declared)
    assert watched.detect().status == status


@pytest.mark.parametrize("flaw", ["a blind spot", "a correction"])
def test_a_recording_that_is_not_sound_settles_no_doubt(watched, flaw):
    watched.claim().record(SEARCH)
    declaring(watched, spots=["the shell"] * (flaw == "a blind spot"), text=["query.words"])
    if flaw == "a correction":
        watched.world.correct(watched.world.latest("trace").seq)
    assert "--text-argument query.words" in gaps(watched.detect())


@pytest.mark.parametrize(
    ("spots", "rules", "is_named"), [((), 2, True), ((), 1, False), (["the shell"], 2, False)]
)
def test_an_unread_argument_is_named_only_where_a_flag_would_help(watched, spots, rules, is_named):
    watched.claim().record(("query", {"sql": "SELECT FROM ((("}, True), spots=spots)
    said = gaps(watched.detect(head=watched.ledger.view().head, rules=rules))
    assert ("a value in query.sql" in said) == is_named != ("arguments or SQL" in said)


def test_a_declaration_that_was_dropped_settles_nothing(watched):
    declaring(watched.claim(), text=["query.words"])
    watched.record(SEARCH)
    assert "--text-argument query.words" in gaps(watched.detect())


def test_a_finding_names_no_guess_once_a_call_shows_it_for_certain(watched):
    guessed = "query", {"words": "delete from cart"}, True
    watched.claim().record(guessed)
    assert "guess" in watched.detect().findings[0]["detail"]
    watched.record(("query", {"sql": "delete from cart"}, True), guessed)
    assert "guess" not in watched.detect().findings[0]["detail"]


@pytest.mark.parametrize(
    ("switch", "name", "status"),
    [
        ("USE shop", "orders", "VERIFIED"),
        ("USE hr", "shop.orders", "VERIFIED"),
        ("USE hr", "orders", "UNVERIFIED"),
        ("SET search_path = 'hr,shop'", "orders", "UNVERIFIED"),
    ],
)
def test_a_bare_name_after_a_switch_of_schema_may_be_another_table(watched, switch, name, status):
    calls = (("query", {"sql": sql}, True) for sql in (switch, f"SELECT * FROM {name}"))
    watched.claim(datasets=["shop.orders"]).record(*calls)
    assert watched.detect().status == status


def old_orders(consumers):
    return table("shop.old_orders", consumers, replacement="shop.orders")


def test_a_view_reads_the_deprecated_table_under_it(watched):
    views = [table("shop.staged", ["shop.recent"]), table("shop.recent", ["shop.staged"])]
    watched.claim(canonical_only=True).snapshot(
        [SHOP[0], SHOP[2], old_orders(["shop.staged"]), *views]
    )
    watched.record(VIEW)
    found = watched.detect()
    assert findings(found) == [("HIGH", "deprecated", "shop.old_orders")]
    assert "through shop.recent" in found.findings[0]["detail"]
    assert watched.detect(head=found.head, rules=1).status == "VERIFIED"


def test_a_replacement_that_is_built_from_the_old_table_is_canonical(watched):
    assets = [
        old_orders(["shop.orders"]),
        table("shop.orders", ["shop.recent"]),
        table("shop.recent"),
    ]
    watched.claim(canonical_only=True).snapshot(assets).record(READ, VIEW)
    assert watched.detect().status == "VERIFIED"


def test_a_snapshot_without_lineage_cannot_show_that_data_is_canonical(watched):
    watched.claim(canonical_only=True).snapshot([SHOP[0], old_orders(None)]).record(READ)
    found = watched.detect()
    assert (found.status, "derived from the deprecated" in gaps(found)) == ("UNKNOWN", True)
