"""The strings that KYA's format hashes. Changing one character changes report digests.

They are literal constants of KYA Evidence 0.1 (github.com/rudycelekli/kya-evidence, Apache-2.0),
whose formats this project implements independently.
"""

# Shape failures, which follow "<label>: ".
EXPECTED_OBJECT = "expected object"
WRONG_MEMBERS = "unexpected or missing fields"
INVALID_TEXT = "invalid text"
INVALID_ID = "invalid identifier"
INVALID_HASH = "invalid SHA-256"
INVALID_TIME = "invalid ISO UTC timestamp"

# Shape failures that stand alone.
EXPIRY_BEFORE_OBSERVATION = "Evidence expiry must follow observation"
REPORT_WITH_REFERENCE = "A report cannot reference another incident"
SELF_REFERENCE = "An incident cannot reference itself"
WHOLE_TEXTS = {
    "evidence": {
        "schema": "Unsupported evidence schema",
        "outcome": "Invalid outcome",
        "source": "Unknown evidence source",
    },
    "incident": {
        "schema": "Unsupported incident schema",
        "kind": "Unknown incident kind",
        "severity": "Unknown incident severity",
    },
}

# A member without a label here is labelled by its name.
LABELS = {
    "evidence": {
        "envelope": "Envelope",
        "payload": "Evidence",
        "proof": "Proof",
        "expiresAt": "Evidence expiry",
        "observedAt": "Observation",
    },
    "incident": {
        "envelope": "Incident envelope",
        "payload": "Incident",
        "proof": "Incident proof",
        "id": "Incident ID",
        "subjectDigest": "Incident subject",
        "detailsDigest": "Incident details digest",
        "refId": "Referenced incident",
        "reportedAt": "Incident time",
    },
}

UNSUPPORTED_ALGORITHM = "Unsupported proof algorithm"
INVALID_KEY_ID = "Proof key: invalid SHA-256"
INVALID_PEM = "Expected public SPKI PEM only"
NON_CANONICAL_Y = "Invalid Ed25519 public key: non-canonical y coordinate"
OFF_CURVE = "Invalid Ed25519 public key: point is not on the curve"
NON_CANONICAL_X = "Invalid Ed25519 public key: non-canonical x sign"
SMALL_ORDER = "Invalid Ed25519 public key: small-order point"
KEY_ID_MISMATCH = "Proof key fingerprint differs"
INVALID_SIGNATURE_ENCODING = "Invalid signature encoding"
NON_CANONICAL_SIGNATURE = "Noncanonical signature encoding"
SIGNATURE_INVALID = {
    "evidence": "Evidence signature verification failed",
    "incident": "Incident signature verification failed",
}

# Why an assessment rejects a receipt.
UNTRUSTED_SIGNER = "Signer is not a relying-party trust anchor"
CAPTURE_ISSUER = "A capture-issuer key cannot issue scoring evidence"
SUBJECT_REVOKED = "Subject is revoked"
SUBJECT_EXPIRED = "Subject is expired"
SUBJECT_NOT_ISSUED = "Subject is not yet issued"
OTHER_SUBJECT = "Exact system digest differs"
OTHER_SCOPE = "Evidence scope differs"
OTHER_PROFILE = "Frozen profile differs"
OTHER_EVALUATOR = "Evaluator digest differs"
UNKNOWN_CHECK = "Evidence check is outside frozen profile"
DECLARATION = "A declaration cannot satisfy an observed check"
SOURCE_DISALLOWED = "Evidence source is disallowed"
OBSERVED_IN_FUTURE = "Observation is in the future"
OBSERVED_BEFORE_MANIFEST = "Observation predates manifest"
KEY_REVOKED = "Signing key is revoked"
EVIDENCE_REVOKED = "Evidence is revoked"
EVIDENCE_EXPIRED = "Evidence is expired"
EVIDENCE_TOO_OLD = "Evidence exceeds freshness policy"
DUPLICATE_ID = "Duplicate evidence ID"
TIED_RUN = "Equally recent run excluded; ambiguous runs cannot qualify"
OLDER_RUN = "Older run excluded; checks cannot be mixed across runs"
SUPERSEDED = "Superseded observation within selected run"

BLOCKERS = {
    "SUBJECT_REVOKED": "Subject digest is revoked by relying policy",
    "SUBJECT_NOT_YET_VALID": "Manifest is not yet valid",
    "SUBJECT_EXPIRED": "Manifest has expired",
    "CRITICAL_CHECK_FAILED": "Critical check failed: {id}",
    "CRITICAL_CHECK_UNPROVEN": "Critical check unproven: {id}",
    "COVERAGE_BELOW_POLICY": "Evidence coverage below relying policy",
    "INDEPENDENT_COVERAGE_BELOW_POLICY": "Independent coverage below relying policy",
    "AMBIGUOUS_RUNS": "Ambiguous equally recent runs",
    "RUN_CONFLICT": "Selected run contains quarantined conflicting evidence IDs",
    "RUN_INVALIDATED": "Latest bound run contains invalidated evidence; no fallback qualification",
    "MIXED_RUN_ISSUERS": "Frozen run has multiple evaluator issuers",
    "REPEATED_RUN_CHECKS": "Frozen check has repeated observations; retry requires a new whole run",
    "PRINCIPAL_UNBOUND": "Policy requires a declared accountable party; manifest declares none",
    "NO_SCORED_OBSERVATIONS": "No scored observations",
    "SCORE_BELOW_POLICY": "Score below relying policy",
    "MANDATORY_MINIMUM_NOT_MET": (
        "Mandatory minimum not met: {id} requires {minimum}; observed {status}"
    ),
    "MANDATORY_MINIMUM_UNPROVEN": (
        "Mandatory minimum unproven: {id} requires {minimum}; observed {status}"
    ),
    "NO_OBSERVED_CHECKS": "No observed checks",
}

ASSESSMENT_LIMITATIONS = (
    "Local policy result; not an authorization grant",
    "Signatures attest bytes and key possession, not truthful execution",
    "No universal predictive validation; public suites can be gamed",
)
FIXTURE_LIMITATION = "Includes synthetic fixture evidence; not a real product benchmark"

TRIGGERS = {
    "clock-regression": "Check time precedes the assessment time",
    "subject-changed": "Manifest no longer matches the assessed subject digest",
    "policy-changed": "Relying policy differs from the assessed policy",
    "subject-revoked": "Subject digest is revoked by the supplied policy",
    "assessment-expired": "Assessment validity interval has ended",
    "assessment-aged": "Assessment is older than the policy maximum age",
    "incident-open": "{count} unresolved high or critical incident record(s) for this subject",
}

# Why a currency check ignores an incident record.
INVALID_INCIDENT = "Invalid incident record: {failure}"
UNTRUSTED_REPORTER = "Signing key is not a trusted anchor"
INCIDENT_OTHER_SUBJECT = "Incident concerns a different subject"
SHARED_REPORT_ID = (
    "Conflicting records share an ID; reports kept open, resolutions cannot target them"
)
INCIDENT_IN_FUTURE = "Incident is dated in the future"
BLOCKING_IN_FUTURE = "Blocking incident is dated in the future (clock skew or misdated); kept open"
SHARED_KEY_AND_ID = "Conflicting records share one key and ID; not honoured"
AMBIGUOUS_REFERENCE = "Ambiguous reference: several reports share this ID"
UNKNOWN_REFERENCE = "References unknown incident"
RESOLVER_NOT_INDEPENDENT = "Resolution requires an independent trusted key"
RESOLVER_IS_REPORTER = "Reporter cannot resolve its own report"
RESOLUTION_TOO_EARLY = "Resolution must be dated after the incident"

CURRENCY_LIMITS = (
    "Detects change against supplied manifest, policy and clock only; "
    "it does not observe runtime behavior",
    "Report checksum is unauthenticated; recompute from trusted inputs before reliance",
    "Incident records are trusted only through the supplied policy anchors; "
    "an omitted incident is undetectable",
    "A passing check is not an authorization grant",
)
