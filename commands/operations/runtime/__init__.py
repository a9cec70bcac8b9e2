"""What an agent declares, whether it keeps to that, and the set-up that shows it."""
