"""Steps that only matter in one order, which chance alone leaves out of a whole run too often."""

from tests.torture.model.facts import DAY, HOUR
from tests.world import EVALUATOR


def outlive_an_assessment(parties, by):
    parties.renew(design=parties.asked.design, measured=True)
    parties.keep_an_assessment()
    parties.change_terms(change="age")
    parties.wait(time=3 * DAY, sealed=True)


def miss_a_deadline_and_retry(parties, by):
    parties.plan(back=0, by=by, attempts=2, evaluator=EVALUATOR)
    parties.wait(time=2 * HOUR, sealed=True)
    parties.abandon(back=0, by=by, backdated=0)
    parties.retry(back=0, by=by)


def find_out_a_theft(parties, by):
    parties.use_a_stolen_key(name="reviewer" if by == "reviewer" else "colleague")
    if parties.stolen:  # a retired key is of no use to a thief
        parties.declare_a_compromise(back=0)


def vet_a_bearer_of_bad_news(parties, by):
    if "oncall" not in parties.past.retired:
        parties.bring_bad_news(kind="run", granted=True)
        parties.vet(how="also_trusted" if by in ("assessor", "reviewer") else "revoked_keys")


def ship_two_builds_as_one_version(parties, by):
    parties.fail_under_another_manifest(pair="two artifacts", fails_first=by == "assessor")
    parties.gate_by_version()


def pass_beside_another_models_failure(parties, by):
    parties.fail_under_another_manifest(pair="no version, two models", fails_first=by == "assessor")
    parties.find_the_exit(by_waiting=False)


def retire_a_bearer_of_bad_news(parties, by):
    if "oncall" not in parties.past.retired:
        parties.bring_bad_news(kind="incident", granted=True)
        parties.retire_a_granted_key()


EPISODES = (
    outlive_an_assessment,
    miss_a_deadline_and_retry,
    find_out_a_theft,
    vet_a_bearer_of_bad_news,
    ship_two_builds_as_one_version,
    pass_beside_another_models_failure,
    retire_a_bearer_of_bad_news,
)
