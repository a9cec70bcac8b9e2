// ---- The result in words, for the page and the terminal alike ----

const TITLES = {
  verified: "Verified", unanchored: "Consistent with itself, but not verified", failed: "Failed verification",
  upgrade: "Not checked: a newer verifier is needed", refused: "Not checked",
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

function inWords(result) {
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
  return { title, summary: anchorInWords(result), facts, lists: lists.filter(([, items]) => items.length) };
}
