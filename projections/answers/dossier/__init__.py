"""Dossiers: a verdict, with all that supports it and all that it cannot show."""
