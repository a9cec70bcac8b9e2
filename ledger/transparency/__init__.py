"""The C2SP formats of a transparency log, and proofs of a fork.

Only `published` and `web` do I/O.
"""
