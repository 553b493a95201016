"""Whole jobs: many cases through the bench, on pytest's workers, into a run log."""
