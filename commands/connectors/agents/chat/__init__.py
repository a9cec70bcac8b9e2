"""A model behind an OpenAI-compatible chat endpoint, given mock tools and watched using them."""

from .adapter import ChatAdapter
from .endpoint import Endpoint

__all__ = ["ChatAdapter", "Endpoint"]
