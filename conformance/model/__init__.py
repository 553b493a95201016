"""Plain data: cases, facts, observations and verdicts. Imports nothing else of ours."""
