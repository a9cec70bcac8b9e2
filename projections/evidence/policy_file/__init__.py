"""The policy file that a person writes: its members, and what they mean."""
