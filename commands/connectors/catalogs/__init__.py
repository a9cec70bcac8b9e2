"""Data catalogs, read into snapshots and written back to."""
