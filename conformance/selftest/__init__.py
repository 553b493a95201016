"""The suite's test of itself: every mutant has to be caught, and no legal variation accused."""
