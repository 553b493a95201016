"""Writing into a run's folder everything that is derived from its log."""

import json

from conformance.corpus.writer import render_case
from conformance.report.certificate import certificate_files
from conformance.report.folder import OutFolder
from conformance.report.summary import Summary


def publish(summary: Summary, out: OutFolder) -> None:
    for finding, name in zip(summary.findings, summary.witnesses, strict=True):
        out.write(name, render_case(finding.witness.trial.case))
    out.write("summary.json", json.dumps(summary.data(), indent=2) + "\n")
    for name, text in certificate_files(summary).items():
        out.write(name, text)
