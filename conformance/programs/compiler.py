"""Asking the runtime's compiler about a program."""

import re
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import Final

from conformance.adapters import Adapter, Identity, SetupError, Target
from conformance.adapters.loader import load_adapter
from conformance.adapters.manifest import load_manifest
from conformance.programs.guard import Policy
from conformance.programs.outline import confirm, read_outline
from conformance.programs.refusal import Refusal

# A compiler is given a copy, under a name that means nothing to the user.
_HEADING: Final = re.compile(r"\AX \S+\.axon +\d+ error\(s\)")
_POSITION: Final = re.compile(r"(?:\bX )?\S+\.axon:(\d+):\d+:?")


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
        """None if the runtime does not say. A run then tells why."""
        try:
            return self._identity.result() if self._identity else self._identify()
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
        hint = ""
        if self._manifest.name == "reference" and "fragment" in said.errors:
            hint = "The reference runs only part of AXON: choose your runtime with --runner."
        raise not_compiled(lead, said.errors, source, hint)


def not_compiled(lead: str, errors: str, source: str, hint: str = "") -> Refusal:
    """A compiler's words, at the line of its first complaint."""
    words = _POSITION.sub(r"line \1:", _HEADING.sub("", errors))
    words = " ".join(words.split())[:1000].rstrip(".")
    return Refusal(f"{lead} {words}.", hint, line=_line_meant(words, source), blocker="not_compiled")


def _line_meant(words: str, source: str) -> int:
    """A server may give no line. Then it is that on which the first name in its message first stands."""
    if found := re.search(r"\bline:? (\d{1,7})\b", words):
        return int(found[1])
    for name in re.findall(r"['`](\w+)['`]", words):
        if found := re.search(rf"\b{name}\b", source):
            return source.count("\n", 0, found.start()) + 1
    return 0
