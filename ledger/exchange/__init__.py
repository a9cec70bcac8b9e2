"""A ledger elsewhere: bundles, servers, published tiles and mirrors."""
