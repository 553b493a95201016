"""Keeping a campaign's folder true as its findings come and go: the witnesses, and the ledger beside them.

Every change is written at once, so a campaign that is killed loses nothing.
"""

from conformance.files import read_text
from conformance.jobs.publishing import witness_file
from conformance.model.run import Header
from conformance.model.verdict import Result
from conformance.report.folder import FINDINGS, FIXED, LEDGER, OutFolder
from conformance.report.ledger import Alias, Entry, Ledger, Sighting
from conformance.triage.symptoms import what_happened

MOST_ALIASES = 2000


class Bookkeeper:
    def __init__(self, ledger: Ledger, out: OutFolder, header: Header) -> None:
        self.ledger, self._out = ledger, out
        self._runner, self._tonight = header.runner, Sighting.of(header)

    def found(self, witness: Result) -> None:
        """A new bug, or a new witness of one that was fixed."""
        (signature,) = witness.signatures
        text = witness_file(witness.trial.case, signature, self._runner)
        self._out.write(f"{FINDINGS}/{witness.id}.axon", text)
        self._out.remove(f"{FIXED}/{witness.id}.axon")
        new = Entry(signature, what_happened(witness, signature), self._runner, None, None)
        self._enter(witness.id, self.ledger.entries.get(witness.id, new).seen(self._tonight))

    def recurred(self, name: str) -> bool:
        """Whether that is news: it was fixed, and is back."""
        entry = self.ledger.entries.get(name)
        if entry is None or entry.runner not in ("", self._runner):
            return False
        self._move(name, FIXED, FINDINGS)
        self._enter(name, entry.seen(self._tonight))
        return not entry.is_there

    def gone(self, name: str) -> bool:
        """Whether that is news: it was there, and is fixed. A case of a baseline is in no ledger, and always news."""
        entry = self.ledger.entries.get(name)
        if entry is None:
            return True
        self._move(name, FINDINGS, FIXED)
        self._enter(name, entry.gone(self._tonight))
        return entry.is_there

    def learnt(self, alias: Alias) -> None:
        """Saved with the next change, since losing one costs only a reduction."""
        if alias not in self.ledger.aliases:
            self.ledger.aliases = [*self.ledger.aliases[-MOST_ALIASES:], alias]

    def is_muted(self, name: str) -> bool:
        return name in self.ledger.entries and bool(self.ledger.entries[name].muted_because)

    def _move(self, name: str, source: str, destination: str) -> None:
        was = f"{source}/{name}.axon"
        if was in self._out.ours():
            self._out.write(f"{destination}/{name}.axon", read_text(self._out.path / was))
            self._out.remove(was)

    def _enter(self, name: str, entry: Entry) -> None:
        self.ledger.entries[name] = entry
        self.save()

    def save(self) -> None:
        self._out.write(LEDGER, self.ledger.text())
