"""Where a ledger is kept: SQLite, PostgreSQL, and the originals beside them."""
