"""Challenges to the evaluator and the assessment, on synthetic agents with known results."""
