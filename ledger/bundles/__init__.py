"""A bundle is one JSON Lines file: a whole ledger, or the streams that one question needs."""

BUNDLE = "kya-ledger.bundle/v1"
