"""What failed and what changed: two builds compared, an agent over time, and flat tables."""
