"""Asking the runtime's compiler about a program."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property

from conformance.adapters import Adapter, Identity, SetupError, Target
from conformance.adapters.loader import load_adapter
from conformance.adapters.manifest import load_manifest
from conformance.programs.guard import Policy
from conformance.programs.outline import confirm, read_outline
from conformance.programs.refusal import Refusal


class Compiler:
    def __init__(self, target: Target) -> None:
        self.target = target
        self._manifest = load_manifest(target.runner)
        self._helper = ThreadPoolExecutor(1)
        self._identity: Future[Identity] | None = None

    @cached_property
    def adapter(self) -> Adapter:
        return load_adapter(self._manifest, self.target)

    def identity(self) -> Identity | None:
        """Which runtime this is, if that is known by now. Otherwise the run finds out, or says why it cannot."""
        try:
            return self._identity.result() if self._identity else None
        except SetupError:
            return None

    def _identify(self) -> Identity:
        # An adapter is not asked two things at once.
        adapter = load_adapter(self._manifest, self.target)
        try:
            return adapter.identify()
        finally:
            adapter.stop()

    def close(self) -> None:
        self._helper.shutdown()
        if "adapter" in vars(self):
            self.adapter.stop()

    @property
    def policy(self) -> Policy:
        # Only our own adapter is known to start its runtime with an empty environment.
        known = self._manifest.adapter == "http" and not self.target.url
        return Policy(shared=bool(self.target.url), variables=tuple(self._manifest.env) if known else None)

    def confirm(self, written: str, guarded: str) -> list[str]:
        """Raises `Refusal` unless the program compiles, did so before it was guarded, and leads only to us.

        Gives the flows that the compiler sees, if it says.
        """
        # Hashing the executable takes as long as compiling, so they run side by side.
        self._identity = self._identity or self._helper.submit(self._identify)
        lead = "The runtime does not compile it:"
        if written != guarded:
            self._accept(written, lead)
            lead = "The runtime does not compile it once it is rewritten:"
        if outline := read_outline(self.adapter.outline(guarded)):
            confirm(outline)
            return [flow.name for flow in outline.flows]
        self._accept(guarded, lead)
        return []

    def _accept(self, source: str, lead: str) -> None:
        said = self.adapter.check(source)
        if said is None or said.outcome == "accepted":
            return
        # What is no runtime at all must not pass for one that dislikes the program.
        if self._identity:
            self._identity.result()
        words = " ".join(said.errors.split())[:1000].rstrip(".")
        hint = ""
        if self._manifest.name == "reference" and "fragment" in words:
            hint = "The reference runs only part of AXON: choose your runtime with --runner."
        raise Refusal(f"{lead} {words}.", hint, blocker="not_compiled")
