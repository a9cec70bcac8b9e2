"""The C2SP formats of a transparency log, and proofs of a fork. Nothing here does I/O."""
