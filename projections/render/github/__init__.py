"""A gate's verdict, as GitHub Actions shows it."""
