"""What the commands do: read a view, ask a projection, and append."""
