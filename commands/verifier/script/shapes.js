// ---- Outcomes ----

/** The bundle is altered, cut or forked. `seq` is the first bad event, where one can be named. */
class Damage extends Error {
  constructor(message, seq = null) {
    super(message);
    this.seq = seq;
  }
}
/** No verdict on integrity is possible. */
class Refusal extends Error {}
class UpgradeNeeded extends Refusal {}

function need(holds, otherwise, seq = null) {
  if (!holds) throw new Damage(otherwise, seq);
}

/** Lay any damage that `work` finds to event `seq`, unless it names another. */
async function blaming(seq, work) {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Damage) error.seq ??= seq;
    throw error;
  }
}

// ---- Shapes and limits ----

const LIMITS = { bytes: 2 ** 20, values: 1e5, depth: 32, header: 65535, line: 2 ** 24, pin: 2 ** 25 };

const matching = (pattern) => (value) => typeof value === "string" && pattern.test(value);
const exactly = (wanted) => (value) => value === wanted;
const orNull = (test) => (value) => value === null || test(value);
const listOf = (test, most = Infinity) => (value) =>
  Array.isArray(value) && value.length <= most && value.every((item) => test(item));
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const having = (members) => (value) =>
  isObject(value) &&
  Object.keys(value).length === Object.keys(members).length &&
  Object.entries(members).every(([name, test]) => Object.hasOwn(value, name) && test(value[name]));
const isSorted = (names) => names.every((name, at) => at === 0 || names[at - 1] < name);
const distinct = (test) => (value) => test(value) && new Set(value).size === value.length;
const text = (most) => matching(new RegExp(`^[^\\x00-\\x1f\\x7f]{1,${most}}$`));
const isDigest = matching(/^[0-9a-f]{64}$/);
const isName = matching(/^[!-~]{1,256}$/);
const isType = matching(/^[!-~]{1,128}$/);
const isCount = (value) => Number.isSafeInteger(value) && value >= 0;
const isTime = (value) =>
  matching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/)(value) && new Date(value).toJSON() === value;

function conform(value, test, what) {
  need(test(value), `${what} is malformed`);
  return value;
}

const isHeader = having({
  at: isTime, prev: orNull(isDigest), record: isDigest, seq: isCount, type: isType,
  streams: (names) => listOf(isName, 4096)(names) && isSorted(names),
});
// The last digit of each base64 value is one whose spare bits are zero.
const PEM = /^-{5}BEGIN PUBLIC KEY-{5}\n(MCowBQYDK2VwAyEA[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=)\n-{5}END PUBLIC KEY-{5}\n$/;
const isEnvelope = having({
  payload: isObject,
  proof: having({
    algorithm: exactly("Ed25519"), keyId: isDigest, publicKey: matching(PEM),
    signature: matching(/^[\w-]{85}[AQgw]$/),
  }),
});
const isEventLine = having({ header: () => true, record: () => true });
const keyRecord = (more) =>
  having({ schema: isType, ledger: isDigest, state: isDigest, keyId: isDigest, ...more });
const OWN_SHAPES = new Map([
  [GENESIS, having({
    schema: isType, format: exactly(1), origin: text(256), nonce: isDigest, recoveryKeyId: orNull(isDigest),
  })],
  [SEAL, having({
    schema: isType, ledger: isDigest, at: isTime, prev: isDigest, size: isCount, root: isDigest, index: isDigest,
  })],
  [GRANT, keyRecord({ name: text(128) })],
  [RETIREMENT, keyRecord({ compromisedSince: orNull(isCount) })],
  [HANDOVER, keyRecord({ recoveryKeyId: orNull(isDigest) })],
]);
const isContents = having({
  schema: isType, ledger: isDigest, head: isDigest, events: isCount, extends: orNull(isDigest),
  streams: orNull(distinct(listOf(isName, 1e5))), originals: distinct(listOf(isDigest, 2e5)),
});
const isProofLine = having({
  stream: isName, siblings: listOf(isDigest, 256),
  entry: orNull((pair) => listOf(isDigest)(pair) && pair.length === 2),
});
const isExtendsLine = having({ extends: isEventLine, path: listOf(isDigest, 64) });
const isOriginalLine = having({
  original: isDigest,
  data: (data) => matching(/^[A-Za-z0-9+/]+([AQgw]==|[AEIMQUYcgkosw048]=)?$/)(data) && data.length % 4 === 0,
});
const isPin = having({
  schema: isType, ledger: isDigest, head: isDigest, seal: isEventLine, checksum: isDigest,
  streams: listOf(having({ name: isName, length: (n) => isCount(n) && n > 0, state: isDigest }), 1e5),
});
