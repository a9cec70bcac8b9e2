"""`kya serve`: a ledger over HTTP. It needs the extra `server`."""
