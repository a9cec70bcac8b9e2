"""Readers of other tools' eval logs. `readers.py` is their registry."""
