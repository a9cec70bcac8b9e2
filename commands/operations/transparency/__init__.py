"""Checkpoints, witnesses and published tiles, where they meet files and the network."""
