"""Conformance suite and fuzzer for runtimes of the AXON language."""

__version__ = "0.2.0"
