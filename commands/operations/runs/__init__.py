"""Runs whose start is committed before they begin: a command, a harness, or one's own loop."""
