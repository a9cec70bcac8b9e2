"""Data catalogs, read into signed snapshots."""
