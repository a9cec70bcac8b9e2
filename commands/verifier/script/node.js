// ---- Under Node ----

const USAGE = "Usage: node verify.html BUNDLE [--head DIGEST_OR_FILE] [--pin FILE] [--json]";
const EXIT_CODES = { verified: 0, unanchored: 0, refused: 1, upgrade: 1, failed: 3 };

async function runCommand() {
  const fs = require("node:fs");
  const { values, positionals, tokens } = require("node:util").parseArgs({
    allowPositionals: true, tokens: true,
    options: { head: { type: "string" }, pin: { type: "string" }, json: { type: "boolean" }, help: { type: "boolean" } },
  });
  if (values.help) return console.log(USAGE);
  if (positionals.length !== 1) throw new Refusal("Name one bundle.");
  // The last one would win, and silently drop the other.
  if (!distinct(Array.isArray)(tokens.flatMap((token) => token.name ?? []))) throw new Refusal("A flag is given twice.");
  const read = async function* (path) {
    yield* fs.createReadStream(path);
  };
  let head = values.head ?? null;
  if (head && !isDigest(head) && fs.existsSync(head)) head = await smallText(read(head), 4096).catch(() => "");
  const result = await verify({ bundle: read(positionals[0]), head, pin: "pin" in values ? read(values.pin) : null });
  const { title, summary, facts, lists } = inWords(result);
  const lines = [
    `${title}. ${summary}`, ...facts.map(([name, value]) => name.padEnd(8) + value),
    ...lists.flatMap(([heading, items]) => [`${heading}:`, ...items.map((item) => `  ${item}`)]),
  ];
  console.log(values.json ? JSON.stringify(result, null, 2) : lines.join("\n"));
  process.exitCode = EXIT_CODES[result.status];
}

if (typeof document !== "undefined") runPage();
else if (require.main === module) {
  runCommand().catch((error) => {
    console.error(`${inert(error.message)}\n${USAGE}`);
    process.exitCode = 1;
  });
} else {
  module.exports = {
    verify, TYPES, parse, canon, hash, fromHex, importKey, signatureHolds, Tree, climb, withEntry, indexRoot, provenState,
  };
}
