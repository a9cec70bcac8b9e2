"""Runtime evidence: what an agent declared, what it was seen to do, and what follows."""
