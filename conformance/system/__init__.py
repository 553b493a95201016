"""Processes, files and ports that never outlive us, and the clock that times them."""
