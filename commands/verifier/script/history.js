// ---- Genesis, seals and key records ----

/** What whole ledgers and slices share: who may sign, and the streams so far. */
class History {
  streams = new Map();
  retired = new Map();
  unknownTypes = new Set();
  events = 0;
  seals = 0;
  clockReversals = [];
  holdings = new Holdings();

  constructor(pin) {
    this.pinned = new Map(pin?.streams.map((stream) => [stream.name, stream]));
  }

  async admit(event) {
    need(!this.retired.has(event.signer), "its signer was retired");
    need((event.type === GENESIS) === (event.seq === 0), "event 0, and no other, must be the genesis");
    if (event.type === GENESIS) this.begin(event);
    else if (!this.ledger) throw new Damage("the genesis does not come before it");
    else if (event.type === SEAL) this.seal(event);
    else if (event.streams.includes("ledger")) this.changeKeys(event);
    if (!TYPES.has(event.type)) this.unknownTypes.add(event.type);
    await Promise.all(event.streams.map((name) => this.extend(name, event.digest)));
    this.holdings.note(event);
    this.events++;
    this.last = event;
  }

  begin({ digest, signer, payload, prev }) {
    need(prev === null, "the genesis names an event before it");
    this.ledger = digest;
    this.origin = payload.origin;
    this.ledgerKey = signer;
    this.recoveryKey = payload.recoveryKeyId;
  }

  seal({ payload, signer, at, prev, seq }) {
    need(payload.ledger === this.ledger, "it seals another ledger");
    need(signer === this.ledgerKey, "it is a seal that the ledger key did not sign");
    need(payload.at === at && payload.prev === prev && payload.size === seq, "the seal disagrees with its header");
    this.seals++;
  }

  changeKeys({ type, payload, signer, seq }) {
    const byRecovery = type === HANDOVER && signer === this.recoveryKey;
    need(signer === this.ledgerKey || byRecovery, "it is in the ledger stream, but the ledger key did not sign it");
    if (!TYPES.has(type) && payload.informative !== true) {
      throw new UpgradeNeeded(`event ${seq} is a ${type}, which may change who can sign`);
    }
    if (!OWN_SHAPES.has(type)) return;
    need(payload.ledger === this.ledger, "it is a key record of another ledger");
    need(payload.state === this.streams.get("ledger").state, "it was signed for another place in the ledger stream");
    const { keyId, recoveryKeyId, compromisedSince } = payload;
    if (type === RETIREMENT) return this.retire(keyId, compromisedSince, seq);
    need(!this.retired.has(keyId) && !this.retired.has(recoveryKeyId), "it names a retired key");
    if (type === HANDOVER) {
      need(recoveryKeyId === null || byRecovery, "only the recovery key may name a new one");
      this.ledgerKey = keyId;
      this.recoveryKey = recoveryKeyId ?? this.recoveryKey;
    }
  }

  retire(keyId, since, seq) {
    need(keyId !== this.ledgerKey && keyId !== this.recoveryKey, "it retires the ledger key or the recovery key");
    need(since === null || since <= seq, "it dates a compromise after itself");
    const isNews = !this.retired.has(keyId) || (since !== null && since < (this.retired.get(keyId) ?? Infinity));
    need(isNews, "it retires a key again, and adds nothing");
    this.retired.set(keyId, since);
  }

  async extend(name, digest) {
    const before = this.streams.get(name) ?? { key: await hash(utf8(name)), length: 0, state: ZEROS };
    const stream = { ...before, length: before.length + 1, state: await nextState(before.state, digest) };
    if (stream.length === this.pinned.get(name)?.length) stream.stateAtPin = stream.state;
    this.streams.set(name, stream);
  }
}
