"""Campaigns: what was planned, and what became of every attempt."""
