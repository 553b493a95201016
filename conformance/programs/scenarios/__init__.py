"""What the author of a program says that its flows should do, in a file beside it."""
