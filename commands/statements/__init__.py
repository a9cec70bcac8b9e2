"""What people put on record: incidents, disclosures, corrections and signed files."""
