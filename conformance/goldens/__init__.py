"""Goldens and snapshots, on syrupy."""
