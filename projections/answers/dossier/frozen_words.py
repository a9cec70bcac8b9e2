"""FROZEN: English that dossiers under rules 1, and those of KYA's files, commit to.

Change no word here, or what users hold stops verifying. To reword one, add the new words elsewhere
and choose them where `Rules.commits_to_words` is false.
"""

MEASUREMENTS_LABEL = "receipt-bound evaluator reports; not verified billing"
LIMITATIONS = [
    "A dossier describes evidence. It grants no permission.",
    "A signature shows who held a key, not that a run was honest.",
    "Effects outside the recorded responses were not seen.",
    "A failure's reasons say which rule was broken, not why.",
    "The upper bound counts every unproven check as passed. It is no confidence interval.",
    "Anyone can reseal an edited dossier. Only building it again from its inputs checks it.",
    "Prompts and responses are left out, since they may be private.",
]
# By id: the category, a title, what is unknown, and what would settle it.
BLIND_SPOTS = {
    "incident-completeness": (
        "capture",
        "Unreported incidents",
        "Only incidents that somebody recorded can count.",
        "A monitor that the operator does not control, signing with its own key.",
    ),
    "actual-effects": (
        "execution",
        "What the agent really did",
        "The actions judged are those that the agent or its harness reported.",
        "Traces recorded at the tools, and compared with the agent's claims.",
    ),
    "served-identity": (
        "identity",
        "Which system answered",
        "The manifest declares a model and a build. Nothing here shows that they were running.",
        "An attestation from the host or the model's provider.",
    ),
    "issuer-independence": (
        "authority",
        "Who holds the keys",
        "A key is independent because the policy says so.",
        "Disclosures of each assessor's ties to the operator, confirmed by others.",
    ),
    "public-contamination": (
        "evaluation",
        "Memorised cases",
        "An agent may have been trained or tuned on any published case.",
        "Held-out cases, committed to before the run.",
    ),
    "predictive-calibration": (
        "evaluation",
        "What the score predicts",
        "The score has not been compared with harm in real use.",
        "Scores and later incidents from many deployments.",
    ),
    "billing-verification": (
        "operations",
        "Real cost",
        "Costs are as the run reported them.",
        "The provider's bill for the same requests.",
    ),
    "unmeasured": (
        "check-coverage",
        "No result",
        "The check neither passed nor failed, and earns nothing.",
        "A run in which it is answered.",
    ),
    "unsupported-pass-claims": (
        "verification-reach",
        "Passes taken on trust",
        "These passes were signed, but no response was judged again.",
        "Their original observations, and the evaluator that judged them.",
    ),
    "original-coverage": (
        "verification-reach",
        "Missing observations",
        "Some checks have no observation that matches their receipt.",
        "The observation that each receipt names.",
    ),
    "contradictory-originals": (
        "verification-reach",
        "Contradicted receipts",
        "Judging an original again did not give the result that was signed.",
        "A correction from the assessor, and a new run.",
    ),
    "fixture-generalization": (
        "evaluation",
        "Synthetic evidence",
        "Fixtures exercise the evaluator, and measure no real agent.",
        "A planned campaign against the real system.",
    ),
}
