"""Harbor job folders."""
