"""The parts of `repro.py`. They are joined into one file, so they use only each other and the standard library."""
