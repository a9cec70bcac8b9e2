// Reads what kya signed with other people's libraries. Standard input is {did, now, tokens, envelopes}.
import { createPublicKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { Bitstring } from "@digitalbazaar/bitstring";
import { crypto, dsse } from "@sigstore/core";
import { importJWK, jwtVerify } from "jose";

const { did, now, tokens = [], envelopes = [] } = JSON.parse(readFileSync(0, "utf8"));
const BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
const number = [...did.slice("did:key:z".length)].reduce((sum, digit) => sum * 58n + BigInt(BASE58.indexOf(digit)), 0n);
const x = Buffer.from(number.toString(16).replace(/^ed01/, ""), "hex").toString("base64url");
const jwk = { kty: "OKP", crv: "Ed25519", x };

async function readToken(token) {
  const demands = { issuer: did, typ: "vc+jwt", algorithms: ["EdDSA"], currentDate: new Date(now) };
  const { payload } = await jwtVerify(token, await importJWK(jwk, "EdDSA"), demands);
  const { encodedList } = payload.credentialSubject;
  if (!encodedList) return payload;
  const bits = new Bitstring({ buffer: await Bitstring.decodeBits({ encoded: encodedList.slice(1) }) });
  return Array.from({ length: 64 }, (_, index) => bits.get(index));
}

function readEnvelope({ payloadType, payload, signatures: [{ sig }] }) {
  const body = Buffer.from(payload, "base64");
  const key = createPublicKey({ key: jwk, format: "jwk" });
  return crypto.verify(dsse.preAuthEncoding(payloadType, body), key, Buffer.from(sig, "base64")) && JSON.parse(body);
}

const read = await Promise.all(tokens.map((token) => readToken(token).catch((error) => error.code)));
console.log(JSON.stringify([...read, ...envelopes.map(readEnvelope)]));
