"""Full and incremental audits."""
