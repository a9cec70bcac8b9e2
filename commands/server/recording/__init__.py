"""The listeners of `kya record`, on loopback. They need the extra `record`."""
