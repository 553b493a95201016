"""Writing into a run's folder everything that is derived from its log."""

import json

from conformance.report.baseline import USED
from conformance.report.baseline_update import render_baseline
from conformance.report.certificate import certificate_files
from conformance.report.fixlist.entries import witness_file
from conformance.report.folder import OutFolder
from conformance.report.summary import Summary

__all__ = ["publish", "witness_file"]


def publish(summary: Summary, out: OutFolder) -> None:
    out.claim_all(*summary.witnesses)
    for finding, name in zip(summary.findings, summary.witnesses, strict=True):
        out.write(name, witness_file(finding.witness.trial.case, finding.signature, summary.run.header.runner))
    if summary.baseline is not None:
        out.write(USED, render_baseline(summary.baseline))
    out.write("summary.json", json.dumps(summary.data(), indent=2) + "\n")
    for name, text in certificate_files(summary).items():
        out.write(name, text)
