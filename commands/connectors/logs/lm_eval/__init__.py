"""The results and samples of lm-evaluation-harness."""
