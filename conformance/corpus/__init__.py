"""Case files: reading them, writing them, and what we can tell of their programs."""
