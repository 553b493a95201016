"""What changed between two runs, or between a run and its snapshots."""

from conformance.report.diff.runs import Diff, compare_runs

__all__ = ["Diff", "compare_runs"]
