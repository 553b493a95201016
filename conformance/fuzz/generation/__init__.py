"""Drawing examples: a well-scoped program, with the arguments, rows and scripts of its world."""
