"""The fix list: a run's causes, each with all that it takes to see it. `triage` decides what one cause is."""
