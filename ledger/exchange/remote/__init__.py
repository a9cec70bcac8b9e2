"""A ledger behind `kya serve`. Imported only for a URL, and nothing that comes back is believed."""
