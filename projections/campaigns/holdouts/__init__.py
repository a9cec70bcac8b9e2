"""Holdouts: cases that are committed to before a campaign and shown only after it."""
