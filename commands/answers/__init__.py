"""Read a view and hand it to a projection: verdicts, scores, replays and dossiers."""
