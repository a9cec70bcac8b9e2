"""Record other tools' logs and traces."""
