// ---- Telling files apart, whatever their names ----

/** The digest in what `kya head` prints, with or without its remarks or --json; otherwise null. */
function headIn(given) {
  const words = given.trim();
  if (words.startsWith("{")) {
    const { head, headSeq, origin, schema } = parsedOrNull(words) ?? {};
    return isDigest(head) && isCount(headSeq) && origin !== undefined && schema === undefined ? head : null;
  }
  const rest = words.replace(/Event \d+, sealed [\dT:.-]+Z\.|Completeness not checked:[^.]{0,200}\./g, "").trim().toLowerCase();
  return isDigest(rest) ? rest : null;
}

function parsedOrNull(source) {
  try {
    return parse(source);
  } catch {
    return null;
  }
}

/** Gives bundle, pin, card, head or null. `open` gives the file's bytes anew each time. */
async function kindOf(open) {
  const pieces = textOf(open());
  const start = (await pieces.next().catch(() => ({}))).value ?? "";
  await pieces.return();
  // A bundle that has lost its table of contents is still one, and must fail as one.
  if (/^\s*\{\s*("events"\s*:\s*\d+\s*,\s*"extends"|"header")\s*:/.test(start)) return "bundle";
  if (start.split("\n", 1)[0].includes(`"${OWN}bundle/`)) return "bundle";
  if (start.includes(`"${OWN}pin/`)) return "pin";
  if (headIn(start)) return "head";
  if (!/^\s*\{/.test(start)) return null;
  const whole = await smallText(open(), LIMITS.pin).catch(() => "");
  const document = parsedOrNull(whole);
  // One that cannot be parsed is still taken, so that the reader learns why.
  return (document ? cardIn(document)?.schema === CARD : whole.includes(`"${CARD}"`)) ? "card" : null;
}

/** Sort `{name, open}` files by kind. Of two of a kind, choosing one would silently drop the other. */
async function sortFiles(files) {
  const [found, others] = [{}, []];
  for (const file of files) {
    const kind = await kindOf(file.open);
    if (!kind) others.push(file);
    else if (found[kind]) throw new Refusal(`${found[kind].name} and ${file.name} are each a ${kind}; give one at a time`);
    else found[kind] = file;
  }
  return { ...found, others };
}

const leftOut = (files) =>
  files.map(({ name }) => inert(`${name} is no bundle, head, pin or score card, and was left out.`));
