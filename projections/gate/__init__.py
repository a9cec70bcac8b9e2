"""`kya check`: what a gate decides, and how GitHub Actions shows it."""
