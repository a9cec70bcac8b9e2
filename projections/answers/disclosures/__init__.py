"""Assessors' disclosures, and the advisory standing that follows from them."""
