"""The pages of `kya ui`, made of the same blocks as a dossier."""
