"""The demo and the trials, which test kya itself."""
