// ---- Verifying a whole ledger ----

/** Gives the `seq` of each seal whose digest is in `sought`. */
async function checkWhole(reader, history, sought, progress) {
  const [tree, records, heads] = [new Tree(), new Set(), new Map()];
  let index = null;
  for await (const event of reader.events((line, seq) => blaming(seq, () => checkEvent(line, seq)))) {
    await blaming(event.seq, async () => {
      const { last } = history;
      if (last) {
        need(event.prev === last.digest, "the next event does not link to it", last.seq);
        need(last.type !== HANDOVER || event.type === SEAL, "it follows a handover, and is not a seal");
        need(last.type === SEAL || event.at === last.at, "its time is not that of its commit");
        if (event.at < last.at) history.clockReversals.push(event.seq);
      }
      need(!records.has(event.signer + event.payloadDigest), "it repeats an earlier record");
      // No seal can repeat, since it states its own position.
      if (event.type !== SEAL) records.add(event.signer + event.payloadDigest);
      await history.admit(event);
      if (event.type === SEAL) {
        const [root, streams] = await Promise.all([tree.root(), indexRoot(index)]);
        need(event.payload.root === root, "the seal's root is not that of the events before it");
        need(event.payload.index === streams, "the seal's index is not that of the streams before it");
        if (sought.includes(event.digest)) heads.set(event.digest, event.seq);
      }
      for (const name of event.streams) index = withEntry(index, history.streams.get(name));
      await tree.add(event.digest);
    });
    progress(history.events);
  }
  need(history.last, "it holds no events");
  need(history.last.type === SEAL, "it is the last event, and is not a seal", history.last.seq);
  return heads;
}

// ---- Verifying some streams ----

/** Gives the `seq` of the seal, and of the earlier one that it is shown to extend. */
async function checkSlice(reader, history, contents, progress) {
  const listed = new Set(contents.streams);
  for await (const event of reader.events(checkLoneEvent)) {
    await blaming(event.seq, async () => {
      need(event.seq > (history.last?.seq ?? -1), "it is out of order");
      need(history.last?.type !== SEAL, "it follows the seal");
      need(event.type === SEAL || event.streams.some((name) => listed.has(name)), "it is in no listed stream");
      await history.admit(event);
    });
    progress(history.events);
  }
  const seal = history.last;
  need(seal?.type === SEAL, "its events do not end in a seal");
  for (const name of listed) {
    const proof = await reader.takeIf((line) => line.stream === name && isProofLine(line));
    need(proof, `the proof for the stream ${name} is missing or malformed`);
    const state = await provenState(proof, seal.payload.index);
    need(state === (history.streams.get(name)?.state ?? ZEROS),
      `the stream ${name} is not as it was sealed: an event was withheld, added or changed`);
  }
  const heads = new Map([[seal.digest, seal.seq]]);
  if (contents.extends === null) return heads;
  const line = await reader.takeIf(isExtendsLine);
  need(line, "the proof that it extends an earlier head is missing or malformed");
  const old = await checkLoneEvent(line.extends);
  need(old.digest === contents.extends && old.type === SEAL, "the earlier head is not the one listed");
  const reached = await climb(old.digest, old.seq, seal.payload.size, line.path);
  need(old.payload.ledger === history.ledger && reached?.root === seal.payload.root &&
    reached.before === old.payload.root, "its head does not extend the earlier head that it names");
  return heads.set(old.digest, old.seq);
}

// ---- Heads and pins ----

function readHead(given) {
  const head = headIn(given);
  if (!head) throw new Refusal("a head is 64 hex digits, as `kya head` prints them");
  return head;
}

async function readPin(chunks) {
  try {
    const pin = parse(await smallText(chunks, LIMITS.pin));
    refuseNewer(pin?.schema, "pin");
    const { audit, ...required } = pin ?? {};
    need(isPin(required) && pin.schema === `${OWN}pin/v1`, "it is not a pin");
    need(isSorted(pin.streams.map((stream) => stream.name)), "its streams are out of order");
    const seal = await checkEvent(pin.seal);
    need(seal.type === SEAL && seal.digest === pin.head && seal.payload.ledger === pin.ledger, "its seal is another");
    const summed = audit === undefined ? pin.streams : [...pin.streams, audit];
    const checksum = await hash(concat([utf8(pin.head), ...summed.map((value) => canon(value))]));
    need(checksum === pin.checksum, "its checksum is wrong");
    return { ...pin, seq: seal.seq };
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    throw new Refusal(`the pin is damaged, which says nothing against the ledger: ${error.message}`);
  }
}

function checkHead(head, heads, contents) {
  if (heads.has(head)) return;
  need(contents.streams, "your head is not in this ledger: it was cut or forked, or is another ledger");
  // A slice leaves most seals out, so this one may be honest.
  throw new Refusal("this slice is at another head than yours: another point in the history, or another history. " +
    "Ask for one made with `kya export --head`");
}

function checkPin(pin, heads, contents, history) {
  need(pin.ledger === history.ledger, "this is not the ledger that you pinned");
  need(history.last.seq >= pin.seq, `rollback: you pinned event ${pin.seq}, and it ends at ${history.last.seq}`);
  const listed = contents.streams && new Set(contents.streams);
  for (const { name, state } of pin.streams) {
    if (listed && !listed.has(name)) continue;
    need(history.streams.get(name)?.stateAtPin === state, `fork: the stream ${name} is not what you pinned`);
  }
  if (heads.has(pin.head)) return;
  need(listed && ![...heads.values()].includes(pin.seq), "fork: its history does not hold the head that you pinned");
  throw new Refusal("this slice has no proof for your pin. Ask for one made with `kya export --pin`");
}

// ---- The verifier ----

/**
 * Verify a bundle. `bundle` and `pin` are async iterables of bytes, and `head` is text.
 * The result's status is verified, unanchored (no head or pin given), failed, upgrade or refused.
 */
async function verify({ bundle, head = null, pin = null, progress = () => {} }) {
  const reader = new Reader(bundle);
  try {
    await testEngine();
    head = head === null ? null : readHead(head);
    pin &&= await readPin(pin);
    const contents = await readContents(reader);
    const history = new History(pin);
    const report = (done) => progress(done, contents.events);
    const heads = await (contents.streams
      ? checkSlice(reader, history, contents, report)
      : checkWhole(reader, history, [head, pin?.head], report));
    const { events, last } = history;
    need(events === contents.events, `it lists ${contents.events} events, and holds ${events}`);
    need(contents.ledger === history.ledger && contents.head === last.digest, "it lists another ledger or head");
    await checkOriginals(reader, contents.originals);
    need(!(await reader.takeIf(isObject)), "it holds a line that does not belong");
    if (pin) checkPin(pin, heads, contents, history);
    if (head) checkHead(head, heads, contents);
    return {
      status: head || pin ? "verified" : "unanchored",
      ledger: history.ledger, origin: history.origin, head: last.digest, headSeq: last.seq, headAt: last.at,
      givenHeadSeq: heads.get(head) ?? null, pinnedSeq: pin?.seq ?? null,
      whole: !contents.streams, events, seals: history.seals, originals: contents.originals.length,
      streams: contents.streams?.map((name) => ({ name, events: history.streams.get(name)?.length ?? 0 })) ?? null,
      compromised: [...history.retired].flatMap(([keyId, since]) => (since === null ? [] : [{ keyId, since }])),
      clockReversals: history.clockReversals, unknownTypes: [...history.unknownTypes].sort(),
      builds: history.holdings.summary(contents.streams),
    };
  } catch (error) {
    if (error instanceof Damage) return { status: "failed", reason: error.message, firstBadEvent: error.seq };
    if (error instanceof UpgradeNeeded) return { status: "upgrade", reason: error.message };
    return { status: "refused", reason: error.message };
  } finally {
    signers.clear();
    await reader.lines.return().catch(() => {});
  }
}
