"""Issuing and verifying credentials, status lists and attestations."""
