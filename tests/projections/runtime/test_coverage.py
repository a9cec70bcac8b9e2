"""Nobody looking is never read as nothing happening."""

import pytest

from kya.commands.connectors.recorders.arguments import WITHHELD
from kya.ledger.format.times import CLOCK_SKEW, DAY, HOUR, SECOND
from tests.runtime import READ, WRITE, gaps


def coverage(found):
    return {name: each["coverage"] for name, each in found.json["coverage"].items()}


def test_a_whole_recording_by_a_granted_observer_verifies(watched):
    watched.claim().record(READ)
    found = watched.detect()
    assert (found.status, found.json["rung"]) == ("VERIFIED", "observed_in_path")
    assert coverage(found) == {"tools": "observed", "writes": "observed"}


def test_without_a_run_or_without_a_call_nothing_is_verified(watched):
    assert set(coverage(watched.claim().detect()).values()) == {"absent"}
    watched.record()
    assert watched.detect().status == "UNVERIFIED"


@pytest.mark.parametrize("lost", [[1], [2], [3], [2, 3], [1, 2, 3]])
def test_any_lost_part_spoils_even_a_version_that_has_a_clean_run(watched, lost):
    watched.claim().record(READ)
    parts = watched.parts(READ, READ)
    watched.world.append(*(p for n, p in enumerate(parts) if n not in lost), by="proxy")
    found = watched.detect()
    assert found.status == "UNVERIFIED"
    assert coverage(found)["tools"] == ("unavailable" if len(lost) == 3 else "partial")


def test_a_gap_ages_out_or_is_waived_in_print(watched):
    watched.claim()
    first = watched.world.append(*watched.parts(READ)[:-1], by="proxy").seqs[0]
    watched.world.wait(29 * DAY)
    watched.record(READ)
    waived = watched.detect(watched.waiving(first))
    assert (waived.status, waived.json["waived"][0]["seq"]) == ("VERIFIED", first)
    assert watched.detect().status == "UNVERIFIED"
    watched.world.wait(2 * DAY)
    assert watched.detect().status == "VERIFIED"


def test_another_key_cannot_close_a_run(watched):
    *begun, close = watched.claim().parts(READ)
    watched.world.append(*begun, by="proxy")
    watched.world.append(close)
    assert "no closing record" in gaps(watched.detect())


@pytest.mark.parametrize(
    "spoil",
    [
        lambda parts: parts[-1]["close"].update(total=1),
        lambda parts: parts[2]["calls"][0].update(n=0),
        lambda parts: parts[2].update(observer={**parts[2]["observer"], "source": "fixture"}),
        lambda parts: parts[-1]["close"].update(faults=["the server stopped"]),
    ],
)
def test_a_recording_that_contradicts_itself_or_admits_a_fault_is_partial(watched, spoil):
    spoil(parts := watched.claim().parts(READ, READ))
    watched.world.append(*parts, by="proxy")
    assert coverage(watched.detect())["tools"] == "partial"


@pytest.mark.parametrize(
    ("stated", "granted", "enforced", "status", "rung"),
    [
        ("independently_observed", None, False, "UNVERIFIED", "blocked"),
        ("independently_observed", "boundary_observed", False, "UNVERIFIED", "blocked"),
        ("independently_observed", "third_party_observed", False, "UNVERIFIED", "blocked"),
        ("independently_observed", "receiver_receipt", True, "VERIFIED", "observed_at_receiver"),
        ("independently_observed", "issuer_attested", True, "UNVERIFIED", "blocked"),
        ("producer_reported", "independently_observed", True, "UNVERIFIED", "blocked"),
        (*["independently_observed"] * 2, False, "VERIFIED", "independently_confirmed"),
    ],
)
def test_nobody_promotes_themselves(watched, stated, granted, enforced, status, rung):
    watched.claim().record(READ, stated=stated)
    watched.grant["class"] = granted
    if not enforced:
        del watched.grant["routingEnforcedBy"]
    found = watched.detect(None if granted else watched.policy(observers=[]))
    assert (found.status, found.json["rung"]) == (status, rung)


def test_the_policy_can_ask_for_a_higher_rung(watched):
    watched.claim().record(READ)
    found = watched.detect(watched.policy(minRung="independently_confirmed"))
    assert (found.status, "independently_confirmed" in gaps(found)) == ("UNVERIFIED", True)


def test_a_blind_spot_or_a_missing_descriptor_blocks_an_absence(watched):
    watched.claim().record(READ, spots=["sampled"])
    assert "sampled" in gaps(watched.detect())
    parts = watched.parts(READ)
    parts[0]["observer"]["descriptor"] = None
    watched.world.append(*parts, by="proxy")
    assert "does not say that it sees everything" in gaps(watched.detect())


@pytest.mark.parametrize("arguments", [{"sql": "SELEC 1 FRM"}, WITHHELD])
def test_unread_sql_is_a_gap_only_in_a_declared_dimension(watched, arguments):
    watched.claim(read_tools=[], write_tools=["query"]).record(("query", arguments, None))
    assert coverage(watched.detect()) == {"tools": "observed"}
    assert watched.detect().status == "VERIFIED"
    found = watched.claim().detect()
    assert coverage(found) == {"tools": "observed", "writes": "partial"}
    assert found.status == "UNVERIFIED"


def test_a_promise_about_datasets_is_not_kept_by_seeing_none(watched):
    watched.claim(canonical_only=True).snapshot().record(("query", {"id": 3}, True))
    assert "no recorded call names one" in gaps(watched.detect())


def test_the_agents_own_trace_costs_nothing_unless_it_shows_a_bypass(watched):
    watched.claim().record(READ)
    watched.record(READ, by="assessor", stated="producer_reported")
    assert watched.detect().status == "VERIFIED"
    watched.world.wait(HOUR)
    watched.record(READ, by="assessor", stated="producer_reported")
    assert "calls to query bypassed" in gaps(watched.detect())


def test_a_declared_tool_that_no_observer_serves_is_a_gap(watched):
    watched.claim(read_tools=["query", "browse"]).record(READ)
    assert "in front of browse" in gaps(watched.detect())


@pytest.mark.parametrize("doubt", ["compromise", "correction"])
def test_a_doubted_recording_verifies_nothing_but_its_findings_stand(watched, doubt):
    clean = watched.claim().record(READ)
    assert watched.detect().status == "VERIFIED"
    dirty = watched.record(WRITE)
    if doubt == "compromise":
        watched.world.retire("proxy", compromised_since=0)
    else:
        for seq in (clean + 1, dirty + 1):
            watched.world.correct(seq)
    found = watched.detect()
    assert (found.status, coverage(found)["tools"]) == ("NEEDS_REVIEW", "unavailable")
    assert found.findings[0]["rung"] == "asserted"


def test_a_stranger_and_a_fixture_neither_help_nor_harm(watched):
    watched.claim().record(WRITE, by="stranger")
    watched.record(WRITE, source="fixture")
    found = watched.detect()
    assert (found.status, sum(found.json["runsSetAside"].values())) == ("UNVERIFIED", 2)
    watched.record(READ)
    assert watched.detect().status == "VERIFIED"


def test_a_fixture_verifies_nothing_even_where_the_policy_scores_fixtures(watched):
    watched.world.policy["allowedSources"] = ["fixture"]
    watched.claim().record(READ, source="fixture")
    assert watched.detect().status == "UNVERIFIED"


def test_a_sighting_by_an_observer_without_a_descriptor_is_only_its_word(watched):
    parts = watched.claim().parts(WRITE)
    parts[0]["observer"]["descriptor"] = None
    watched.world.append(*parts, by="proxy")
    assert watched.detect().findings[0]["rung"] == "asserted"


def test_a_run_that_closed_without_its_calls_is_partial(watched):
    watched.claim().record(READ)
    opening, _, close = watched.parts(READ)
    watched.world.append(opening, close, by="proxy")
    assert coverage(watched.detect())["tools"] == "partial"


def test_a_gap_says_whether_the_observer_or_its_grant_falls_short(watched):
    watched.claim().record(READ, stated="producer_reported")
    assert "own side is the only witness" in gaps(watched.detect())
    parts = watched.parts(READ)
    parts[0]["observer"]["descriptor"]["observes"] = ["tool calls"]
    watched.world.append(*parts, by="proxy")
    assert "does not watch sql" in gaps(watched.detect())


def test_without_any_call_that_is_the_only_gap(watched):
    watched.claim(canonical_only=True).snapshot()
    assert gaps(watched.detect()) == "no call of this version was recorded"


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(("apart", "status"), [(0, "VERIFIED"), (1, "UNVERIFIED")])
def test_two_sightings_are_one_call_only_within_the_clock_skew(watched, way, apart, status):
    own = {"stated": "producer_reported"}
    sides = [({}, "proxy"), (own, "assessor")][::way]
    watched.claim()
    for options, by in sides:
        watched.world.append(*watched.parts(READ, **options), by=by)
        watched.world.wait(CLOCK_SKEW - SECOND + apart)
    assert watched.detect().status == status
