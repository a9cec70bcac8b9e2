"""Adapters: each turns one kind of agent into something that answers scenario requests."""
