"""Events, a policy and a time in; a result, text or a page out. Nothing else is read."""
