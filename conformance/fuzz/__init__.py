"""The fuzzer. `generation` draws examples, `campaign` runs them, and `strategies` is the public API."""
