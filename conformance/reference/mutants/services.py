"""Faults in the constructs that work on data and events."""
