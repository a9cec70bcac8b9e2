"""The encodings of credentials: DIDs, JWS, DSSE and status lists."""
