"""Writing into a run's folder everything that is derived from its log."""

import json
from dataclasses import replace

from conformance.corpus.writer import render_case
from conformance.model.case import Case
from conformance.model.signature import Signature
from conformance.report.certificate import certificate_files
from conformance.report.folder import OutFolder
from conformance.report.summary import Summary


def witness_file(case: Case, signature: Signature, runner: str) -> str:
    """A finding as it is saved, whichever job found it: a case that stands alone, with the bug's signature."""
    return render_case(replace(case, signature=signature, found_on=runner))


def publish(summary: Summary, out: OutFolder) -> None:
    for finding, name in zip(summary.findings, summary.witnesses, strict=True):
        out.write(name, witness_file(finding.witness.trial.case, finding.signature, summary.run.header.runner))
    out.write("summary.json", json.dumps(summary.data(), indent=2) + "\n")
    for name, text in certificate_files(summary).items():
        out.write(name, text)
