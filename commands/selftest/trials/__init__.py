"""A made-up revenue analyst, on which the runtime detectors are shown and measured."""
