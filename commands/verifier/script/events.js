// ---- Events: steps 1 to 3, which need no other event ----

function refuseNewer(schema, family) {
  if (typeof schema === "string" && schema.startsWith(`${OWN}${family}/`) && schema !== `${OWN}${family}/v1`) {
    throw new UpgradeNeeded(`this verifier does not know ${schema.slice(0, 128)}`);
  }
}

async function checkEvent({ header, record }, position = null) {
  const headerBytes = canon(conform(header, isHeader, "its header"));
  need(headerBytes.length <= LIMITS.header, "its header is too large");
  need((position ?? header.seq) === header.seq, `event ${header.seq} stands in its place`);
  const { payload, proof } = conform(record, isEnvelope, "its record");
  const payloadBytes = canon(payload);
  const [digest, recordDigest, payloadDigest, [signer, key]] = await Promise.all([
    hash(concat([[0], headerBytes])), hash(canon(record)), hash(payloadBytes), signerOf(proof.publicKey),
  ]);
  need(recordDigest === header.record, "its record is not the one that its header names");
  need(payload.schema === header.type, "its record is not of the type that its header names");
  if (header.seq === 0) {
    refuseNewer(header.type, "genesis");
    if (header.type === GENESIS && isCount(payload.format) && payload.format > 1) {
      throw new UpgradeNeeded(`this ledger has format ${payload.format}`);
    }
  }
  conform(payload, OWN_SHAPES.get(header.type) ?? isObject, "its payload");
  need(signer === proof.keyId, "its key id is not that of its key");
  const signature = fromBase64(proof.signature.replaceAll("-", "+").replaceAll("_", "/"));
  const message = concat([utf8(`${header.type}\n`), payloadBytes]);
  need(await signatureHolds(key, message, signature), "its signature is not valid");
  if (TYPES.has(header.type)) {
    const [streamsOf, datedBy] = TYPES.get(header.type);
    const streams = new Set(await streamsOf(payload, { payload: payloadDigest, record: recordDigest }));
    need([...streams].sort().join(" ") === header.streams.join(" "), "it is filed in the wrong streams");
    need(!datedBy || conform(payload[datedBy], isTime, "its date") <= header.at, "it is dated after its commit");
  }
  return { ...header, digest, payload, payloadDigest, signer };
}

/** An event out of its place in the history, which only its own header can name. */
const checkLoneEvent = (line) =>
  blaming(isCount(line.header?.seq) ? line.header.seq : null, () => checkEvent(line));
