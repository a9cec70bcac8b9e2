"""Verdicts as W3C credentials and in-toto statements, and what to make of one."""
