"""What every operation needs: arguments, the commit loop and an agent's files."""
