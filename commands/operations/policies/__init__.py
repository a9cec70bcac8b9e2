"""Draft a policy, and edit its file."""
