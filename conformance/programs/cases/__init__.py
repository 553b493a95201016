"""From the text of a file to the cases that run."""
