"""The ledger's verdict on one subject: KYA's assessment and currency, and our own triggers."""
