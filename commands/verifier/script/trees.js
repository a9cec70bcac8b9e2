// ---- The event tree ----

/** Holds one root for each complete subtree, so a leaf or the root costs O(log n). */
class Tree {
  size = 0;
  peaks = [];

  async add(node) {
    for (let size = this.size++; size % 2; size = (size - 1) / 2) node = await treeNode(this.peaks.pop(), node);
    this.peaks.push(node);
  }

  root() {
    return this.peaks.reduceRight(async (right, left) => treeNode(left, await right));
  }
}

/** The root that a path gives, and the root of the leaves before `index`. Null if its length is wrong. */
async function climb(leaf, index, size, path) {
  const siblingIsLeft = [];
  while (size > 1) {
    let split = 1;
    while (split * 2 < size) split *= 2;
    siblingIsLeft.unshift(index >= split);
    [index, size] = index >= split ? [index - split, size - split] : [index, split];
  }
  if (index !== 0 || path.length !== siblingIsLeft.length) return null;
  let [root, before] = [leaf, null];
  for (const [level, sibling] of path.entries()) {
    root = await (siblingIsLeft[level] ? treeNode(sibling, root) : treeNode(root, sibling));
    if (siblingIsLeft[level]) before = before ? await treeNode(sibling, before) : sibling;
  }
  return { root, before };
}

// ---- The stream index. A node is null, an entry {key, state}, or {sides}; each keeps its hash. ----

const bit = (key, depth) => (parseInt(key[depth >> 2], 16) >> (3 - (depth % 4))) & 1;

function withEntry(node, entry, depth = 0) {
  if (!node || node.key === entry.key) return { key: entry.key, state: entry.state };
  const sides = node.sides ?? (bit(node.key, depth) ? [null, node] : [node, null]);
  const side = bit(entry.key, depth);
  sides[side] = withEntry(sides[side], entry, depth + 1);
  return { sides };
}

function indexRoot(node) {
  if (!node) return ZEROS;
  return (node.hash ??= node.sides
    ? Promise.all(node.sides.map(indexRoot)).then((sides) => indexNode(...sides))
    : indexLeaf(node.key, node.state));
}

async function provenState({ stream, siblings, entry }, root) {
  const key = await hash(utf8(stream));
  let node = entry ? await indexLeaf(...entry) : ZEROS;
  for (let depth = siblings.length - 1; depth >= 0; depth--) {
    node = await (bit(key, depth) ? indexNode(siblings[depth], node) : indexNode(node, siblings[depth]));
  }
  need(node === root, `the proof for the stream ${stream} does not lead to the sealed index`);
  return entry?.[0] === key ? entry[1] : ZEROS;
}
