"""Slow, plain Ed25519 arithmetic, to make and judge the signatures on which libraries differ."""

import hashlib

P = 2**255 - 19
L = 2**252 + 27742317777372353535851937790883648493
D = -121665 * pow(121666, -1, P) % P
IDENTITY = (0, 1)


def decode(raw):
    """Return the point, or None unless this is the canonical encoding of one."""
    odd, y = divmod(int.from_bytes(raw, "little"), 2**255)
    square = (y * y - 1) * pow(D * y * y + 1, -1, P) % P
    x = pow(square, (P + 3) // 8, P)
    if x * x % P != square:
        x = x * pow(2, (P - 1) // 4, P) % P
    if y >= P or x * x % P != square or (x == 0 and odd):
        return None
    return (x if x % 2 == odd else P - x), y


def encode(point):
    return (point[1] | (point[0] % 2) << 255).to_bytes(32, "little")


def add(first, second):
    (x1, y1), (x2, y2) = first, second
    product = D * x1 * x2 * y1 * y2 % P
    inverse = pow(1 - product * product, -1, P)
    return (
        (x1 * y2 + x2 * y1) * (1 - product) * inverse % P,
        (y1 * y2 + x1 * x2) * (1 + product) * inverse % P,
    )


def times(scalar, point):
    result = IDENTITY
    for bit in f"{scalar:b}":
        result = add(result, result)
        if bit == "1":
            result = add(result, point)
    return result


def challenge(r, public, message):
    return int.from_bytes(hashlib.sha512(r + public + message).digest(), "little") % L


BASE = decode(bytes.fromhex("58" + "66" * 31))
ORDER_EIGHT = decode(
    bytes.fromhex("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05")
)


def signature(secret, nonce, message, key_torsion=IDENTITY, r_torsion=IDENTITY):
    """Return (public key, signature), with a small-order part added to the key or to R."""
    public = encode(add(times(secret, BASE), key_torsion))
    r = encode(add(times(nonce, BASE), r_torsion))
    s = (nonce + challenge(r, public, message) * secret) % L
    return public, r + s.to_bytes(32, "little")
