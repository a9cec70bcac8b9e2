"""A first ledger, manifest and policy, so that nobody has to begin by writing JSON."""
