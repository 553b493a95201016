"""The files that `report` writes. Each is rendered from a `RunReport` for each run."""
