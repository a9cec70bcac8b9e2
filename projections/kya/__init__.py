"""KYA's own results, byte for byte. Nothing here knows about a ledger."""
