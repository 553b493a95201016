"""The run log, and everything that is derived from it."""
