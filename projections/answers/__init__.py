"""What is built on a verdict or a campaign: replays, scores, dossiers, universes, credentials."""
