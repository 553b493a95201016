"""Other legal ways with the constructs that work on data and events."""
