// ---- The result in words, for the page and the terminal alike ----

const TITLES = {
  verified: "Verified", unanchored: "Consistent with itself, but not verified", failed: "Failed verification",
  upgrade: "Not checked: a newer verifier is needed", refused: "Not checked",
  recomputed: "The score card adds up", mismatched: "The score card does not add up",
};
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const few = (items) => (items.length > 12 ? [...items.slice(0, 10), `and ${items.length - 10} more`] : items);
const inert = (words) => words.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

function anchorInWords({ givenHeadSeq, pinnedSeq, headSeq, whole }) {
  const [seq, what] = (givenHeadSeq ?? -1) > (pinnedSeq ?? -1) ? [givenHeadSeq, "head"] : [pinnedSeq, "pin"];
  if (seq === null) return "Without a head or a pin, a cut, forked or wholly invented history would go unnoticed.";
  if (seq === headSeq) return `This is ${whole ? "all" : "a slice"} of the history that your ${what} names, unaltered.`;
  return `This history extends your ${what}, which is event ${seq}. What follows that event could be cut or forked.`;
}

const CARD_PROBLEMS = {
  "unexpected-or-missing-fields": "It lacks a member of a score card, or has one too many",
  "card-digest-differs": "It was changed after its digest was computed",
  "run-digest-differs": "Its runs were changed after their digest was computed",
  "floor-below-hard-minimum": "It asks for less evidence than any card must have",
  "rebuild-failed": "Its manifest or its runs are malformed",
  "evidence-floor-not-met": "It has too few items, repeats or held-out items, or no commitment to them",
  "results-differ-from-recomputation": "Its scores are not those that its item results give",
  "card-differs-from-recomputation": "It is not the card that its inputs give",
  unverifiable: "It is too large, or holds a value that cannot be hashed",
};

function cardInWords({ status, problems, score, ci95, items, repeats, subject, suite, cardDigest }) {
  const title = TITLES[status];
  if (problems.length) {
    const causes = problems.map((code) => `${CARD_PROBLEMS[code]} (${code})`);
    return { title, summary: "Do not rely on this card.", facts: [], lists: [["Problems", causes]] };
  }
  const facts = [
    ["Subject", `${subject.id} ${subject.version}`], ["Suite", `${suite.id} ${suite.version}`],
    ["Score", `${score} of 1000 (95% range ${ci95.low} to ${ci95.high})`],
    ["Results", `${count(items, "item")} in each of ${count(repeats, "run")}`], ["Digest", cardDigest],
  ];
  const unchecked = ["Whether these runs took place, or are in any ledger. A card is not signed, so anyone can make one"];
  return { title, summary: "Every figure follows from the item results in the card.", facts, lists: [["Not checked", unchecked]] };
}

const signerInWords = ({ keyId, grantedAs }) => grantedAs ?? `key ${keyId.slice(0, 12)}, which the ledger has not granted`;

function runInWords({ status, passed, ungraded, results }) {
  const counts = results === null ? "results not here" : ungraded ? `${results} scores` : `${passed} of ${results} passed`;
  return status === "completed" || status === "unplanned" ? counts : `${counts} (${status})`;
}

function buildInWords({ build, complete, runs }) {
  const groups = new Map();
  for (const run of runs) {
    const label = `${run.task ?? "an unnamed task"}${run.scorer ? ` (${run.scorer})` : ""}, signed by ${signerInWords(run)}`;
    if (!groups.has(label)) groups.set(label, []);
    groups.get(label).push(runInWords(run));
  }
  const lines = [...groups].map(([label, said]) =>
    `${label}: ${count(said.length, "run")}: ${said.length > 8 ? "…; " : ""}${said.slice(-8).join("; ")}`);
  if (!complete) lines.push("This slice does not hold all of its runs and incidents");
  return { name: inert(build), lines: (lines.length ? lines : ["No runs"]).map(inert) };
}

/** Nothing here is shortened: the incident that is left out could be the one that matters. */
function holdingsInWords({ builds }) {
  const reports = builds.flatMap(({ build, incidents }) => incidents.map((report) => ({ build, ...report })));
  const named = (report) => `${report.build}: ${report.id}, ${report.severity}, reported on ` +
    `${report.reportedAt.slice(0, 10)} by ${signerInWords(report)}`;
  const open = reports.filter((report) => !report.resolvedBy.length).map(named);
  const answered = reports.filter((report) => report.resolvedBy.length)
    .map((report) => `${named(report)}; resolved by ${report.resolvedBy.join(", ")}`);
  const none = builds.every((build) => build.complete) ? "None" : "None for the builds that this slice holds in full";
  return {
    lead: "This is what was signed, by any key, before any correction. It is no verdict: that needs a policy, " +
      "which says whom you trust and what is good enough. Run `kya check` with yours.",
    incidents: [
      ["Open incidents", open.length ? open : [none]],
      ["Resolved, if your policy trusts the resolver as independent", answered],
    ].filter(([, items]) => items.length).map(([heading, items]) => [heading, items.map(inert)]),
    builds: builds.map(buildInWords).reverse(),
  };
}

function inWords(result) {
  if (result.problems) return cardInWords(result);
  const title = TITLES[result.status];
  if (result.reason !== undefined) {
    const where = Number.isInteger(result.firstBadEvent) ? `The first bad event is ${result.firstBadEvent}: ` : "";
    const lead = result.status === "failed" ? where || "Do not rely on this bundle: " : "No verdict, because ";
    return { title, summary: inert(`${lead}${result.reason}.`), facts: [], lists: [] };
  }
  const facts = [
    ["Ledger", result.ledger], ["Label", inert(result.origin)], ["Head", result.head],
    ["Sealed", `${result.headAt}, as event ${result.headSeq}`],
  ];
  const checked = [
    `The signature, streams and date of ${count(result.events, "event")}, and the rules for keys`,
    result.whole ? `Every link, and the tree and stream index of ${count(result.seals, "seal")}`
      : `That no event is missing from ${count(result.streams.length, "stream")}, under the seal's index`,
    result.originals && `The digest of ${count(result.originals, "original")}`,
  ];
  const notes = [
    ...result.compromised.map(({ keyId, since }) => `Key ${keyId} was declared compromised from event ${since} on`),
    ...result.clockReversals.map((seq) => `The writer's clock ran backwards at event ${seq}`),
    ...result.unknownTypes.map((type) => `The type ${type} is unknown here, so its streams are taken as stated`),
  ];
  const unchecked = [
    !result.whole && "Other streams, and whether the seal is true to the whole ledger: this is a slice",
    "Whether receipts, plans and other such records have the members of their type. `kya audit` checks that",
    "Witnesses' cosignatures, if the ledger holds any",
    "What the records say, and whether you should trust their signers. This is no verdict on an agent",
  ];
  const lists = [
    ["Checked", checked], ["Take note", notes],
    ["Complete streams", (result.streams ?? []).map(({ name, events }) => `${count(events, "event")} in ${name}`)],
    ["Not checked", unchecked],
  ].map(([heading, items]) => [heading, few(items.filter(Boolean))]);
  const holdings = result.builds.length ? holdingsInWords(result) : null;
  return { title, summary: anchorInWords(result), facts, holdings, lists: lists.filter(([, items]) => items.length) };
}
