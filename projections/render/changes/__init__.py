"""A diff and a history, for the terminal and for a pull request."""
