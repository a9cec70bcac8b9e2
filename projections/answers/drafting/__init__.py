"""What a first policy should ask, given what a build ran."""
