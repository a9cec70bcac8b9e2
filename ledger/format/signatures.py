"""Verify a signature with libsodium, once it has shown that it follows format 1's rule.

Ed25519 libraries differ on which signatures they accept, and so may two versions of one. The
known answers are from vectors/structures/signatures.json.
"""

from functools import cache

from nacl.bindings import crypto_sign_open
from nacl.exceptions import BadSignatureError

from .errors import UnfitLibraryError

_MESSAGE = b"kya-ledger"
# The case, whether format 1 accepts it, the key and the signature.
_KNOWN_ANSWERS = (
    (
        "mixed-order key, holds without it",
        True,
        "16b981d0b88cdf3ab9fa87190822fe4905b475efda3aec7c34abfa92c19320f4",
        "4ab075e0903e4e35b096d4d64e0e81bca5c3968aeae8e87d98d80b7e8426112e"
        "cc861086e2f13cf93c35e0b9a9f15e6cdd70116bbce19c169d91f870943b8405",
    ),
    (
        "mixed-order R, needs the cofactor",
        False,
        "b862409fb5c4c4123df2abf7462b88f041ad36dd6864ce872fd5472be363c5b1",
        "5b94d525f09dbb3f8bec71da454b8a76c21f9edc1a6b2c8a2650090c0c6a2bd6"
        "2e4fbe52057665f4cf30666985ee150c0191aeb0d56c3d428b8a056d45fe2208",
    ),
    (
        "small-order R",
        False,
        "b862409fb5c4c4123df2abf7462b88f041ad36dd6864ce872fd5472be363c5b1",
        "0100000000000000000000000000000000000000000000000000000000000000"
        "f9516d5fb7b1d8d93c19ab3086afa3b94196b21fbb2f8f78a744613edaaa200d",
    ),
    (
        "S plus the group order",
        False,
        "b862409fb5c4c4123df2abf7462b88f041ad36dd6864ce872fd5472be363c5b1",
        "1337036ac32d8f30d4589c3c1c595812ce0fff40e37c6f5a97ab213f318290ad"
        "7c8c3f2cd294569d5417082d30db700a79391b53cecd9393534c4e0589c83c16",
    ),
)


def is_accepted(key: bytes, message: bytes, signature: bytes) -> bool:
    require_acceptance_rule()
    return len(signature) == 64 and _opens(key, message, signature)


@cache  # once in each process that verifies
def require_acceptance_rule() -> None:
    for case, is_valid, key, signature in _KNOWN_ANSWERS:
        if _opens(bytes.fromhex(key), _MESSAGE, bytes.fromhex(signature)) != is_valid:
            raise UnfitLibraryError(
                f"the libsodium in this PyNaCl {'refuses' if is_valid else 'accepts'} a signature "
                f"that format 1 does not ({case}), so nothing was verified; upgrade kya-ledger, or "
                "run `pip install --force-reinstall --only-binary :all: pynacl==1.6.2`"
            )


def _opens(key: bytes, message: bytes, signature: bytes) -> bool:
    try:
        crypto_sign_open(signature + message, key)
    except BadSignatureError:
        return False
    return True
