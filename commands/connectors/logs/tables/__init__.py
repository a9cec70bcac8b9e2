"""Tables of results with named columns: CSV, JSON Lines or a JSON array."""
