"""Processes, folders and ports that never outlive us."""
