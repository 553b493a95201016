"""The fuzzer. `conformance.fuzz.strategies` is its public API."""
