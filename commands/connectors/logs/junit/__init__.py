"""JUnit XML, as its many producers write it."""
