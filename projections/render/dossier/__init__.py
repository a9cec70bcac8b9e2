"""A dossier as a page."""
