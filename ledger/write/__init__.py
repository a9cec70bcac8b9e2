"""The way in: intake, the writer and its high-water mark."""
