"""Small inputs for score cards."""

from kya.ledger.format.canonical import digest

_OUTCOMES = {"p": "pass", "f": "fail", "a": "abstain", "e": "error"}


def card_manifest(seed="seed", resamples=100, **changes):
    return {
        "subject": {"id": "agent:refunds", "version": "1.0", "digest": digest("subject")},
        "suite": {"id": "refund-desk", "version": "2", "digest": digest("suite")},
        "evaluatorDigest": digest("evaluator"),
        "judge": None,
        "holdoutCommitment": digest("commitment"),
        "environment": {"runtime": "python", "offlineDeclared": True},
        "bootstrap": {"seed": seed, "resamples": resamples},
        **changes,
    }


def card_runs(*spelled, held_out=10):
    """Each run is spelled with a letter for each item: pass, fail, abstain or error."""
    spelled = spelled or ["ppf" * 10, "pff" * 10, "ppe" * 10]
    return [
        {
            "runId": f"run-{number}",
            "items": [
                {
                    "id": f"item-{place:04}",
                    "outcome": _OUTCOMES[letter],
                    "heldOut": place < held_out,
                    "durationMs": 10,
                    "costUsd": 0.01,
                }
                for place, letter in enumerate(letters)
            ],
        }
        for number, letters in enumerate(spelled, 1)
    ]


def resealed(document, member):
    body = {name: value for name, value in document.items() if name != member}
    return {**body, member: digest(body)}
