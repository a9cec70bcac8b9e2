"""Universes: an assessment frozen with its question, and the what-if forks of it."""
