"""Eval logs of other tools, brought into the ledger as attempts."""
