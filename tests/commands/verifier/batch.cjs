// Verifies many bundles in one process. Standard input is a list of {bundle, head, pin, chunk}.
const fs = require("node:fs");
const { verify } = require(process.argv[2]);

(async () => {
  const results = [];
  for (const { bundle, head, pin, chunk } of JSON.parse(fs.readFileSync(0, "utf8"))) {
    const read = (path) => path && fs.createReadStream(path, { highWaterMark: chunk });
    results.push(await verify({ bundle: read(bundle), head, pin: read(pin) }));
  }
  console.log(JSON.stringify(results));
})();
