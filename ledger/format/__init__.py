"""Bytes and their forms: canonical JSON, shapes, times, keys, envelopes and errors."""
