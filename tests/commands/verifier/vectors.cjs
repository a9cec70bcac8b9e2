// Runs the verifier's parts on the known answers. Usage: node vectors.cjs VERIFIER FOLDER
const assert = require("node:assert/strict");
const { test } = require("node:test");
const [page, folder] = process.argv.slice(2);
const verifier = require(page);
const { canon, fromHex, hash, parse } = verifier;
const vectors = (name) => require(`${folder}/${name}.json`);
const keyOf = (name) => hash(Buffer.from(name));

test("canonical JSON", async () => {
  for (const known of vectors("canonical").accepted) {
    const bytes = canon(parse(known.text));
    assert.equal(Buffer.from(bytes).toString(), known.canon, known.name);
    assert.equal(await hash(bytes), known.digest, known.name);
  }
  for (const { name, text } of vectors("canonical").refused) {
    assert.throws(() => canon(parse(text)), { seq: null }, name);
  }
});

test("signatures", async () => {
  for (const { name, key, message, signature, valid } of vectors("signatures")) {
    const imported = await verifier.importKey(fromHex(key));
    assert.equal(await verifier.signatureHolds(imported, fromHex(message), fromHex(signature)), valid, name);
  }
});

test("the event tree", async () => {
  const { leaves, roots, paths } = vectors("tree");
  const tree = new verifier.Tree();
  for (const [at, leaf] of leaves.entries()) {
    await tree.add(leaf);
    assert.equal(await tree.root(), roots[at]);
  }
  for (const { index, size, path } of paths) {
    const expected = { root: roots[size - 1], before: roots[index - 1] ?? null };
    assert.deepEqual(await verifier.climb(leaves[index], index, size, path), expected);
    assert.equal(await verifier.climb(leaves[index], index, size, [...path, leaves[0]]), null);
    assert.equal(await verifier.climb(leaves[index], size, size, path), null);
  }
});

test("the stream index", async () => {
  for (const { states, root, proofs } of vectors("index")) {
    let index = null;
    for (const [name, state] of Object.entries(states)) {
      index = verifier.withEntry(index, { key: await keyOf(name), state });
    }
    assert.equal(await verifier.indexRoot(index), root);
    for (const proof of proofs) {
      assert.equal(await verifier.provenState(proof, root), states[proof.stream] ?? "0".repeat(64));
      await assert.rejects(verifier.provenState(proof, "1".repeat(64)), /sealed index/);
    }
  }
});
