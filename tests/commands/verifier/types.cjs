// Prints how the verifier files and dates each type. Standard input is {payload, digests}.
const { TYPES } = require(process.argv[2]);
const { payload, digests } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));

(async () => {
  const table = {};
  for (const [name, [streamsOf, datedBy]] of TYPES) {
    table[name] = [[...new Set(await streamsOf(payload, digests))].sort(), datedBy ?? null];
  }
  console.log(JSON.stringify(table));
})();
