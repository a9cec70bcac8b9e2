"""Score cards: KYA's `kya.score-card/v1`, and the score of a campaign at a head."""
