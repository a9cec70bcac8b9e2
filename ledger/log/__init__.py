"""Events, authority, views and pins: reading a history without trusting its source."""
