// Verifies many score cards in one process. Standard input is a list of them.
const { verifyCard } = require(process.argv[2]);

const cards = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
Promise.all(cards.map(verifyCard)).then((results) => console.log(JSON.stringify(results)));
