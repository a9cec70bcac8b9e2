"""Other programs and their files: logs, agents, recorders and catalogs."""
