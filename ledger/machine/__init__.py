"""This machine's files, addresses, key files and cores."""
