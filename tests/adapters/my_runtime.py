"""The runtime that the manual's Python adapter imports. It is the reference, behind that adapter's own interface."""

from types import SimpleNamespace

from conformance.adapters import Program, Target, Wiring
from conformance.adapters.http import HttpAdapter
from conformance.adapters.manifest import load_manifest

VERSION = "7.0"


class Engine:
    def __init__(self, model, tools, dsn):
        self._reference = HttpAdapter(load_manifest("reference"), Target())
        self._reference.start(Wiring(model, tools, proxy_url="", dsn=dsn))

    def load(self, source):
        self._source = source
        return self._reference.check(source).errors

    def run(self, flow, args, on_token):
        program = Program(self._source, flow, args)
        self._reference.deploy(program)
        reply = self._reference.run(program, "sse" if on_token else "json", lambda text: on_token(text, ""))
        return SimpleNamespace(error=reply.diagnostic, value=reply.value, lineage=reply.lineage)
