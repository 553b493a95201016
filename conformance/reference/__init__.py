"""A small AXON runtime that keeps every clause. It starts often, so this module imports nothing."""
