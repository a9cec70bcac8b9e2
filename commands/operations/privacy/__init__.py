"""Find secrets and personal data before they enter a ledger or leave it, and mask them."""
