"""Scenarios: what an agent is asked, and how its stored answer is judged."""
