"""A test report on every build of an agent over a period."""
