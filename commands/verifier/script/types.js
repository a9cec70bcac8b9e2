// ---- Streams: what each type gives, and which member dates it ----

const OWN = "kya-ledger.";
const [GENESIS, SEAL, GRANT, RETIREMENT, HANDOVER] =
  ["genesis", "seal", "key-grant", "key-retirement", "key-handover"].map((name) => `${OWN}${name}/v1`);

const about = (kind, digest) => `${kind}:${conform(digest, isDigest, `its ${kind}`)}`;
const dayOf = (time) => conform(time, isTime, "its date").slice(0, 10);
const ofLedger = () => ["ledger"];
const ofDocument = (_, digests) => [about("doc", digests.payload)];
const ofSubject = (payload) => [about("subject", payload.subjectDigest)];
const ofCampaign = (payload) => [about("campaign", payload.campaign)];
const ofAttempt = (payload) => [...ofCampaign(payload), ...ofSubject(payload)];
const ofAmendment = (payload) => conform(payload.streams, listOf(matching(/^[a-z]+:/)), "its list of streams");
const ofManifest = (payload, digests) =>
  [about("subject", digests.payload), `agent:${conform(payload.agent?.id, isName, "its agent")}`];
const ofPlan = (payload, digests) => [
  about("campaign", digests.record),
  ...conform(payload.attempts, listOf(isObject), "its list of attempts").flatMap(ofSubject),
];
const ofCampaignFile = async (payload) => {
  const plan = conform(payload.file?.plan, isObject, "its plan");
  const subjects = conform(plan.payload?.subjects, listOf(isDigest), "its list of subjects");
  return [about("campaign", await hash(canon(plan))), ...subjects.map((one) => about("subject", one))];
};

const TYPES = new Map([
  [GENESIS, [ofLedger]],
  [GRANT, [ofLedger]],
  [RETIREMENT, [ofLedger]],
  [HANDOVER, [ofLedger]],
  [SEAL, [() => [], "at"]],
  ["kya.manifest/v1", [ofManifest]],
  ["kya.profile/v1", [ofDocument]],
  ["kya.policy/v1", [ofDocument]],
  ["kya.evidence/v1", [ofSubject, "observedAt"]],
  ["kya.incident/v1", [ofSubject, "reportedAt"]],
  ["kya.holdout-commitment/v1", [(...given) => ["holdouts:all", ...ofDocument(...given)]]],
  ["kya-ledger.holdout-reveal/v1", [(p) => ["holdouts:all", about("doc", p.commitment)], "revealedAt"]],
  ["kya-ledger.policy/v1", [ofDocument]],
  ["kya-ledger.policy/v2", [ofDocument]],
  ["kya-ledger.pass-rate-evaluator/v1", [ofDocument]],
  ["kya-ledger.pass-rate-evaluator/v2", [ofDocument]],
  ["kya-ledger.scenario-evaluator/v1", [ofDocument]],
  ["kya-ledger.plan/v1", [ofPlan, "createdAt"]],
  ["kya-ledger.attempt-start/v1", [ofAttempt, "startedAt"]],
  ["kya-ledger.attempt-end/v1", [ofAttempt, "endedAt"]],
  ["kya-ledger.attempt-end/v2", [ofAttempt, "endedAt"]],
  ["kya-ledger.attempt-retry/v1", [ofAttempt, "retriedAt"]],
  ["kya-ledger.item-results/v1", [ofCampaign]],
  ["kya-ledger.result-table/v1", [ofCampaign]],
  ["kya-ledger.kya-campaign-file/v1", [ofCampaignFile]],
  ["kya-ledger.correction/v1", [ofAmendment, "correctedAt"]],
  ["kya-ledger.erasure/v1", [ofAmendment, "erasedAt"]],
  ["kya-ledger.universe/v1", [() => ["universes:all"]]],
  ["kya-ledger.universe/v2", [() => ["universes:all"]]],
  ["kya-ledger.claim/v1", [ofSubject, "declaredAt"]],
  ["kya-ledger.trace/v1", [ofSubject, "at"]],
  ["kya-ledger.trace/v2", [ofSubject, "at"]],
  ["kya-ledger.review/v1", [ofSubject, "reviewedAt"]],
  ["kya-ledger.writeback-request/v1", [ofSubject, "requestedAt"]],
  ["kya-ledger.writeback-request/v2", [ofSubject, "requestedAt"]],
  ["kya-ledger.writeback-approval/v1", [ofSubject, "decidedAt"]],
  ["kya-ledger.writeback-step/v1", [ofSubject, "at"]],
  ["kya-ledger.catalog/v1", [(p) => [`catalog:${conform(p.name, isName, "its name")}`], "takenAt"]],
  ["kya-ledger.catalog-part/v1", [ofDocument]],
  ["kya.assessor-disclosure/v1", [(p) => [about("assessor", p.assessorKeyId)], "issuedAt"]],
  ["kya-ledger.cosigned-checkpoint/v1", [(p) => [`witnessed:${dayOf(p.gatheredAt)}`], "gatheredAt"]],
  ["kya-ledger.timestamp/v1", [() => ["timestamps"]]],
]);
