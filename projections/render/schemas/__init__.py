"""JSON Schemas for the files that people write."""
