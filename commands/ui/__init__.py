"""The dashboard: read-only pages over any ledger, served on loopback."""
