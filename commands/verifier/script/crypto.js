// ---- Bytes and hashes. A digest is passed around as hex. ----

const ZEROS = "0".repeat(64);
const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));
const toHex = (bytes) => Array.from(bytes, (byte) => HEX[byte]).join("");

function bytesOf(length, byteAt) {
  const bytes = new Uint8Array(length);
  for (let at = 0; at < length; at++) bytes[at] = byteAt(at);
  return bytes;
}

const fromHex = (hex) => bytesOf(hex.length / 2, (at) => parseInt(hex.slice(2 * at, 2 * at + 2), 16));

function fromBase64(encoded) {
  const binary = atob(encoded);
  return bytesOf(binary.length, (at) => binary.charCodeAt(at));
}

function concat(parts) {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

const hash = async (bytes) => toHex(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));
const tagged = (tag) => (first, second) => hash(fromHex(tag + first + second));
const [treeNode, indexLeaf, indexNode, nextState] = ["01", "02", "03", "04"].map(tagged);

// ---- Keys and signatures ----

const P = 2n ** 255n - 19n;
const ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
const littleEndian = (bytes) => BigInt(`0x${toHex(bytes.slice().reverse())}`);

function power(base, exponent) {
  let result = 1n;
  for (; exponent; exponent >>= 1n, base = (base * base) % P) if (exponent & 1n) result = (result * base) % P;
  return result;
}

const D = ((P - 121665n) * power(121666n, P - 2n)) % P;

/** The y of an encoded point, or null if it is not canonical or the point has small order. */
function usableY(point) {
  const y = littleEndian(point) % 2n ** 255n;
  const yy = (y * y) % P;
  // The three factors vanish at the points of order 4, of order 1 or 2, and of order 8.
  return y < P && (y * (yy - 1n) * (D * yy * yy + 2n * yy - 1n)) % P !== 0n ? y : null;
}

/** Rule 1. Gives null for a key that breaks it. */
async function importKey(point) {
  const y = usableY(point);
  // On the curve, x² = (y² − 1) / (dy² + 1) is a square, and so is the product of the two.
  if (y === null || power(((y * y - 1n) * (D * y * y + 1n)) % P, (P - 1n) / 2n) !== 1n) return null;
  return crypto.subtle.importKey("raw", point, "Ed25519", false, ["verify"]);
}

/** Rules 2 and 3 are checked here, since engines differ on them. WebCrypto checks the equation. */
async function signatureHolds(key, message, signature) {
  if (!key || usableY(signature.subarray(0, 32)) === null) return false;
  if (littleEndian(signature.subarray(32)) >= ORDER) return false;
  return crypto.subtle.verify("Ed25519", key, signature, message);
}

/** Rule 4 is left to the engine, so try it on the two vectors that tell the equations apart. */
async function testEngine() {
  const point = "16b981d0b88cdf3ab9fa87190822fe4905b475efda3aec7c34abfa92c19320f4";
  const valid = "4ab075e0903e4e35b096d4d64e0e81bca5c3968aeae8e87d98d80b7e8426112e" +
    "cc861086e2f13cf93c35e0b9a9f15e6cdd70116bbce19c169d91f870943b8405";
  const needsCofactor = "5866666666666666666666666666666666666666666666666666666666666666" +
    "7ce53b0601fe36e828f3d7cccd1cfe0b60187663c087c4af26de43d5e8cd5f02";
  const holds = async (signature) =>
    signatureHolds(await importKey(fromHex(point)), utf8("kya-ledger"), fromHex(signature));
  const [yes, no] = await Promise.all([holds(valid), holds(needsCofactor)]).catch(() => []);
  if (!yes || no) {
    throw new Refusal("WebCrypto here lacks Ed25519, or checks it by another rule. Open this file from " +
      "disk in a current Chrome or Edge, or run it with Node 20 or later");
  }
}

const signers = new Map();

function signerOf(pem) {
  if (!signers.has(pem)) {
    const spki = fromBase64(PEM.exec(pem)[1]);
    signers.set(pem, Promise.all([hash(spki), importKey(spki.subarray(12))]));
  }
  return signers.get(pem);
}
