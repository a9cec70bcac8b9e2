// ---- Under Node ----

const USAGE = "Usage: node verify.html BUNDLE [--head DIGEST_OR_FILE] [--pin FILE] [--json]\n" +
  "       node verify.html SCORE_CARD [--json]";
const EXIT_CODES = { verified: 0, unanchored: 0, refused: 1, upgrade: 1, failed: 3, recomputed: 0, mismatched: 2 };

async function runCommand() {
  const fs = require("node:fs");
  const { values, positionals, tokens } = require("node:util").parseArgs({
    allowPositionals: true, tokens: true,
    options: { head: { type: "string" }, pin: { type: "string" }, json: { type: "boolean" }, help: { type: "boolean" } },
  });
  if (values.help) return console.log(USAGE);
  // The last one would win, and silently drop the other.
  if (!distinct(Array.isArray)(tokens.flatMap((token) => token.name ?? []))) throw new Refusal("A flag is given twice.");
  const read = async function* (path) {
    yield* fs.createReadStream(path);
  };
  const files = positionals.map((name) => ({ name, open: () => read(name) }));
  // A pipe can be read only once, so it is not looked into.
  const isPlain = ({ name }) => fs.statSync(name, { throwIfNoEntry: false })?.isFile();
  const given = await sortFiles(files.filter(isPlain));
  given.others.push(...files.filter((file) => !isPlain(file)));
  if (files.length === 1 && !given.card) given.bundle = files[0];
  else if (given.others.length) throw new Refusal(`${given.others[0].name} is no bundle, head, pin or score card.`);
  if (!given.bundle && (!given.card || given.head || given.pin || "head" in values || "pin" in values)) {
    throw new Refusal("Name one bundle.");
  }
  const [headFile, pinFile] = files.length > 1 ? [given.head?.name, given.pin?.name] : [];
  if ((headFile && "head" in values) || (pinFile && "pin" in values)) throw new Refusal("A head or a pin is given twice.");
  let [head, pin] = [values.head ?? headFile ?? null, values.pin ?? pinFile ?? null];
  if (head && !isDigest(head) && fs.existsSync(head)) head = await smallText(read(head), 4096).catch(() => "");
  const ofBundle = given.bundle && (await verify({ bundle: given.bundle.open(), head, pin: pin === null ? null : read(pin) }));
  const ofCard = given.card && (await verifyCardFile(given.card.open()));
  const results = [ofBundle, ofCard].filter(Boolean);
  const json = ofBundle ? { ...ofBundle, card: ofCard } : ofCard;
  console.log(values.json ? JSON.stringify(json, null, 2) : results.map(asText).join("\n\n"));
  process.exitCode = Math.max(...results.map((result) => EXIT_CODES[result.status]));
}

function asText(result) {
  const { title, summary, facts, lists, holdings } = inWords(result);
  const listed = ([heading, items]) => [`${heading}:`, ...items.map((item) => `  ${item}`)];
  const held = holdings
    ? ["", holdings.lead, ...[...holdings.incidents, ...holdings.builds.map(({ name, lines }) => [name, lines])].flatMap(listed)]
    : [];
  return [`${title}. ${summary}`, ...facts.map(([name, value]) => name.padEnd(8) + value), ...lists.flatMap(listed), ...held].join("\n");
}

if (typeof document !== "undefined") runPage();
else if (require.main === module) {
  runCommand().catch((error) => {
    console.error(`${inert(error.message)}\n${USAGE}`);
    process.exitCode = 1;
  });
} else {
  module.exports = {
    verify, verifyCard, TYPES, parse, canon, hash, fromHex, importKey, signatureHolds, Tree, climb, withEntry, indexRoot, provenState,
  };
}
