"""Inspect AI's logs."""
