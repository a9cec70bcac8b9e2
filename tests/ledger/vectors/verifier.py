"""A second verifier of format 1, written from docs/format.md. It shares no code with the product.

It knows the streams and the date of every record type, and leaves payload shapes alone.
"""

import base64
import hashlib
import json
from collections import defaultdict
from operator import itemgetter

import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tests.ledger import curve

ZERO = "00" * 32
GENESIS, SEAL, GRANT, RETIREMENT, HANDOVER = (
    f"kya-ledger.{name}/v1"
    for name in ("genesis", "seal", "key-grant", "key-retirement", "key-handover")
)

_SUBJECT, _DOCUMENT = "subject:{subjectDigest}", "doc:{payloadDigest}"
_ATTEMPT = f"campaign:{{campaign}} {_SUBJECT}"


def _of_plan(payload):
    subjects = [f"subject:{attempt['subjectDigest']}" for attempt in payload["attempts"]]
    return [f"campaign:{payload['recordDigest']}", *subjects]


def _of_campaign_file(payload):
    plan = payload["file"]["plan"]
    subjects = [f"subject:{subject}" for subject in plan["payload"]["subjects"]]
    return [f"campaign:{sha(rfc8785.dumps(plan))}", *subjects]


# Each type's streams, as templates or a function, and the member that dates it.
TYPES = {
    **dict.fromkeys((GENESIS, GRANT, RETIREMENT, HANDOVER), ("ledger", None)),
    SEAL: ("", "at"),
    "kya.manifest/v1": ("subject:{payloadDigest} agent:{agent[id]}", None),
    "kya.profile/v1": (_DOCUMENT, None),
    "kya.policy/v1": (_DOCUMENT, None),
    "kya-ledger.policy/v1": (_DOCUMENT, None),
    "kya-ledger.policy/v2": (_DOCUMENT, None),
    "kya-ledger.pass-rate-evaluator/v1": (_DOCUMENT, None),
    "kya-ledger.pass-rate-evaluator/v2": (_DOCUMENT, None),
    "kya-ledger.scenario-evaluator/v1": (_DOCUMENT, None),
    "kya-ledger.catalog-part/v1": (_DOCUMENT, None),
    "kya.evidence/v1": (_SUBJECT, "observedAt"),
    "kya.incident/v1": (_SUBJECT, "reportedAt"),
    "kya-ledger.plan/v1": (_of_plan, "createdAt"),
    "kya-ledger.attempt-start/v1": (_ATTEMPT, "startedAt"),
    "kya-ledger.attempt-end/v1": (_ATTEMPT, "endedAt"),
    "kya-ledger.attempt-end/v2": (_ATTEMPT, "endedAt"),
    "kya-ledger.attempt-retry/v1": (_ATTEMPT, "retriedAt"),
    "kya-ledger.item-results/v1": ("campaign:{campaign}", None),
    "kya-ledger.result-table/v1": ("campaign:{campaign}", None),
    "kya-ledger.correction/v1": (itemgetter("streams"), "correctedAt"),
    "kya-ledger.erasure/v1": (itemgetter("streams"), "erasedAt"),
    "kya.holdout-commitment/v1": (f"holdouts:all {_DOCUMENT}", None),
    "kya-ledger.holdout-reveal/v1": ("holdouts:all doc:{commitment}", "revealedAt"),
    "kya-ledger.universe/v1": ("universes:all", None),
    "kya-ledger.universe/v2": ("universes:all", None),
    "kya-ledger.kya-campaign-file/v1": (_of_campaign_file, None),
    "kya-ledger.claim/v1": (_SUBJECT, "declaredAt"),
    "kya-ledger.trace/v1": (_SUBJECT, "at"),
    "kya-ledger.trace/v2": (_SUBJECT, "at"),
    "kya-ledger.writeback-step/v1": (_SUBJECT, "at"),
    "kya-ledger.review/v1": (_SUBJECT, "reviewedAt"),
    "kya-ledger.writeback-request/v1": (_SUBJECT, "requestedAt"),
    "kya-ledger.writeback-request/v2": (_SUBJECT, "requestedAt"),
    "kya-ledger.writeback-approval/v1": (_SUBJECT, "decidedAt"),
    "kya-ledger.catalog/v1": ("catalog:{name}", "takenAt"),
    "kya.assessor-disclosure/v1": ("assessor:{assessorKeyId}", "issuedAt"),
    "kya-ledger.cosigned-checkpoint/v1": ("witnessed:{gatheredAt:.10}", "gatheredAt"),
    "kya-ledger.timestamp/v1": ("timestamps", None),
}


class InvalidError(Exception):
    def __init__(self, seq=None):
        self.seq = seq


def need(holds, seq=None):
    if not holds:
        raise InvalidError(seq)


def sha(data):
    return hashlib.sha256(data).hexdigest()


def join(*parts):
    return sha(bytes.fromhex("".join(parts)))


def parse(text):
    def members(pairs):
        need(len(dict(pairs)) == len(pairs))
        return dict(pairs)

    return json.loads(text, object_pairs_hook=members)


def signature_holds(public, message, signature):
    for point in map(curve.decode, (public, signature[:32])):
        if point is None or curve.times(8, point) == curve.IDENTITY:
            return False
    try:  # OpenSSL checks S and uses the equation without the cofactor
        Ed25519PublicKey.from_public_bytes(public).verify(signature, message)
    except InvalidSignature:
        return False
    return True


def signed_message(payload):
    return payload["schema"].encode() + b"\n" + rfc8785.dumps(payload)


def envelope_holds(record):
    proof = record["proof"]
    spki = base64.b64decode(proof["publicKey"].split("\n")[1])
    signature = base64.urlsafe_b64decode(proof["signature"] + "==")
    return (proof["algorithm"], proof["keyId"]) == ("Ed25519", sha(spki)) and signature_holds(
        spki[12:], signed_message(record["payload"]), signature
    )


def event_digest(event):
    return sha(b"\0" + rfc8785.dumps(event["header"]))


def stream_state(digests):
    state = ZERO
    for digest in digests:
        state = join("04", state, digest)
    return state


def _split(size):
    return 1 << (size - 1).bit_length() - 1


def tree_root(leaves):
    if len(leaves) == 1:
        return leaves[0]
    k = _split(len(leaves))
    return join("01", tree_root(leaves[:k]), tree_root(leaves[k:]))


def climb(leaf, index, size, path):
    """Return the root that a path gives, and the fold of its left siblings."""
    need((size == 1) == (not path))
    if size == 1:
        return leaf, None
    k, sibling = _split(size), path[-1]
    if index < k:
        root, left = climb(leaf, index, k, path[:-1])
        return join("01", root, sibling), left
    root, left = climb(leaf, index - k, size - k, path[:-1])
    return join("01", sibling, root), join("01", sibling, left) if left else sibling


def _bit(key, depth):
    return int(key, 16) >> 255 - depth & 1


def index_root(entries, depth=0):
    if len(entries) < 2:
        return join("02", *entries[0]) if entries else ZERO
    sides = ([entry for entry in entries if _bit(entry[0], depth) == side] for side in (0, 1))
    return join("03", *(index_root(side, depth + 1) for side in sides))


def proven_state(root, name, proof):
    key, entry = sha(name.encode()), proof["entry"]
    top = join("02", *entry) if entry else ZERO
    for depth, sibling in reversed(list(enumerate(proof["siblings"]))):
        top = join("03", sibling, top) if _bit(key, depth) else join("03", top, sibling)
    need(top == root)
    return entry[1] if entry and entry[0] == key else ZERO


def streams_of(kind, payload, record_digest):
    rule = TYPES[kind][0]
    known = payload | {"payloadDigest": sha(rfc8785.dumps(payload)), "recordDigest": record_digest}
    return sorted(set(rule(known) if callable(rule) else rule.format_map(known).split()))


def check_event(event, seq):
    header, record = event["header"], event["record"]
    payload, kind = record["payload"], header["type"]
    need(header["seq"] == seq and header["record"] == sha(rfc8785.dumps(record)), seq)
    need(kind == payload["schema"] and envelope_holds(record), seq)
    if kind in TYPES:
        dated_by = TYPES[kind][1]
        need(header["streams"] == streams_of(kind, payload, header["record"]), seq)
        need(not dated_by or payload[dated_by] <= header["at"], seq)


def _parts(event):
    return event["header"], event["record"]["payload"], event["record"]["proof"]["keyId"]


class Keys:
    """The rules for the genesis, key records and seals. Takes events in order."""

    def __init__(self, genesis):
        header, payload, self.ledger_key = _parts(genesis)
        need((header["type"], header["seq"], header["prev"]) == (GENESIS, 0, None), 0)
        self.id, self.recovery_key = event_digest(genesis), payload["recoveryKeyId"]
        self.state, self.retired = stream_state([self.id]), {}

    def take(self, event):
        header, payload, signer = _parts(event)
        seq, kind = header["seq"], header["type"]
        need(signer not in self.retired and kind != GENESIS, seq)
        if kind == SEAL:
            need((signer, payload["ledger"]) == (self.ledger_key, self.id), seq)
            need([payload[m] for m in ("at", "prev")] == [header[m] for m in ("at", "prev")], seq)
            need(payload["size"] == seq, seq)
        elif header["streams"] == ["ledger"]:
            need(signer == self.ledger_key or (kind, signer) == (HANDOVER, self.recovery_key), seq)
            need((payload["ledger"], payload["state"]) == (self.id, self.state), seq)
            self._key_record(payload, signer, seq)
            self.state = join("04", self.state, event_digest(event))

    def _key_record(self, payload, signer, seq):
        key, successor = payload["keyId"], payload.get("recoveryKeyId")
        if payload["schema"] == RETIREMENT:
            since = payload["compromisedSince"]
            need(key not in (self.ledger_key, self.recovery_key) and (since or 0) <= seq, seq)
            since = float("inf") if since is None else since
            need(key not in self.retired or since < self.retired[key], seq)
            self.retired[key] = since
            return
        need(key not in self.retired and successor not in self.retired, seq)
        if payload["schema"] == HANDOVER:
            need(not successor or signer == self.recovery_key, seq)
            self.ledger_key, self.recovery_key = key, successor or self.recovery_key


def verify_whole(events):
    digests, streams, seen, previous = [], defaultdict(list), set(), None
    for seq, event in enumerate(events):
        header, payload, signer = _parts(event)
        check_event(event, seq)
        if previous:
            need(header["prev"] == digests[-1], seq - 1)
            need(previous["type"] != HANDOVER or header["type"] == SEAL, seq)
            need(previous["type"] == SEAL or header["at"] == previous["at"], seq)
        need((signer, signed_message(payload)) not in seen, seq)
        seen.add((signer, signed_message(payload)))
        if seq == 0:
            keys = Keys(event)
        else:
            keys.take(event)
        if header["type"] == SEAL:
            entries = [(sha(name.encode()), stream_state(its)) for name, its in streams.items()]
            true = tree_root(digests), index_root(entries)
            need((payload["root"], payload["index"]) == true, seq)
        digests.append(event_digest(event))
        for name in header["streams"]:
            streams[name].append(digests[-1])
        previous = header
    need(previous["type"] == SEAL, previous["seq"])


def verify_slice(events, proofs):
    seqs = [event["header"]["seq"] for event in events]
    need(seqs == sorted(set(seqs)) and events[-1]["header"]["type"] == SEAL)
    for event, seq in zip(events, seqs, strict=True):
        check_event(event, seq)
        need(event is events[-1] or proofs.keys() & event["header"]["streams"])
    for name, proof in proofs.items():
        state = proven_state(events[-1]["record"]["payload"]["index"], name, proof)
        need(state == stream_state(stream_digests(events, name)))
    keys = Keys(events[0])
    for event in events[1:]:
        keys.take(event)


def stream_digests(events, name):
    return [event_digest(event) for event in events if name in event["header"]["streams"]]


def check_extends(new, old, path):
    check_event(old, old["header"]["seq"])
    ours, theirs = new["record"]["payload"], old["record"]["payload"]
    need(ours["ledger"] == theirs["ledger"] and theirs["size"] < ours["size"])
    roots = climb(event_digest(old), old["header"]["seq"], ours["size"], path)
    need(roots == (ours["root"], theirs["root"]))


def verify_bundle(lines):
    """Return the bundle's events, or raise InvalidError."""
    contents, *rest = map(parse, lines)

    def take(member):
        taken = []
        while rest and member in rest[0]:
            taken.append(rest.pop(0))
        return taken

    events = take("header")
    if contents["streams"] is None:
        verify_whole(events)
    else:
        proofs = take("stream")
        need([proof["stream"] for proof in proofs] == contents["streams"])
        need("ledger" in contents["streams"])
        verify_slice(events, {proof["stream"]: proof for proof in proofs})
    last = events[-1]
    found = event_digest(events[0]), event_digest(last), len(events)
    need(found == (contents["ledger"], contents["head"], contents["events"]))
    if contents["extends"]:
        need(len(extensions := take("extends")) == 1)
        need(event_digest(extensions[0]["extends"]) == contents["extends"])
        check_extends(last, extensions[0]["extends"], extensions[0]["path"])
    files = defaultdict(bytes)
    for line in take("original"):
        files[line["original"]] += base64.b64decode(line["data"])
    need(list(map(sha, files.values())) == list(files) == contents["originals"] and not rest)
    return events


def check_pin(pin, events):
    """Raise unless the pin agrees with itself, and these verified events keep it."""
    summed = pin["streams"] + ([pin["audit"]] if "audit" in pin else [])
    need(pin["checksum"] == sha(pin["head"].encode() + b"".join(map(rfc8785.dumps, summed))))
    need(pin["head"] == event_digest(pin["seal"]) and pin["head"] in map(event_digest, events))
    need(pin["ledger"] == event_digest(events[0]))
    for tip in pin["streams"]:
        need(tip["state"] == stream_state(stream_digests(events, tip["name"])[: tip["length"]]))
