"""What the runs of a `check` amount to, and what they leave open."""
