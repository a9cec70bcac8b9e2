"""The event tree, the stream index, signed notes and checkpoints."""
