"""Each member of a verdict is either a fact that stored results commit to, or declared not one."""

from typing import TypedDict, get_args, get_type_hints, is_typeddict

from kya.projections.answers.facts import NOT_OF_THE_ANSWER, VERDICT_FACTS, VERDICT_PROSE
from kya.projections.verdict.forms import VerdictJson

DECLARED = {*VERDICT_PROSE, *NOT_OF_THE_ANSWER}


def forms_in(hint):
    return [hint] if is_typeddict(hint) else [f for each in get_args(hint) for f in forms_in(each)]


def unlisted(form, kept, prefix=""):
    """A form that is kept whole would let a new sentence in, so each member has to be named."""
    for name, hint in get_type_hints(form).items():
        path = prefix + name
        if (name in kept) == (path in DECLARED):
            yield path
        elif name in kept and path != "assessment":  # its reportDigest covers all of it
            for inner in forms_in(hint):
                yield from unlisted(inner, kept[name] or {}, f"{path}.")


def test_every_member_of_the_forms_is_a_fact_or_is_declared_not_to_be():
    assert list(unlisted(VerdictJson, VERDICT_FACTS)) == []


def test_a_new_member_is_noticed_at_any_depth():
    class Pool(TypedDict):
        advice: str

    class Requirement(TypedDict):
        pool: Pool | None

    class Grown(TypedDict):
        mood: str
        requirements: list[Requirement]

    assert list(unlisted(Grown, VERDICT_FACTS)) == ["mood", "requirements.pool.advice"]


def test_a_real_verdict_has_no_other_member(world):
    world.run()
    assert world.currency().json.keys() - VERDICT_FACTS.keys() == set(NOT_OF_THE_ANSWER)
