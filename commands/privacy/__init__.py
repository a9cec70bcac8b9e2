"""`kya scan`: look for secrets and personal data before they enter a ledger or leave it."""
