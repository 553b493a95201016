"""The limit: the same requests to the same runtime, spies and database, from the standard library's client.

Nothing is parsed, judged, logged or scheduled. What a case needs of the bench (its rows, a fresh
runtime, the compiler) it gets here too.
"""

import http.client
import json
import socket
import time
from functools import partial
from urllib.parse import urlsplit

from conformance.adapters import Program
from conformance.adapters.routes import with_endpoints
from conformance.bench.recording import Recording
from conformance.bench.variants import twin_of


class Replay:
    def __init__(self, bench):
        self.bench, self.kept, self.address = bench, None, None

    def post(self, path, body, heard=None):
        address = urlsplit(self.bench.adapter.url).netloc
        if address != self.address:
            self.kept, self.address = http.client.HTTPConnection(address), address
        self.kept.request("POST", path, json.dumps(body).encode(), {"Content-Type": "application/json"})
        self.kept.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        response = self.kept.getresponse()
        while heard and (chunk := response.read1()):
            if b"axon.token" in chunk:
                heard()
        return response.read()

    def deploy(self, case, fresh=False):
        bench, database = self.bench, self.bench.stores.opened
        if database and case.uses_database:
            database.load(case)
        bench.runtime.prepare(case, database.dsn if database else "", fresh=fresh)
        bench.runtime.count_request()
        source = with_endpoints(Program(case.source, case.flow, case.args, case.output), bench.modes)
        return json.loads(self.post("/v1/deploy", {"source": source, "backend": "ollama"}))["success"]

    def play(self, case):
        bench, fresh = self.bench, case.stateful
        for mode in bench.modes:
            if mode == bench.modes[0] or fresh:
                if not self.deploy(case, fresh):
                    return
            elif case.uses_database:
                bench.stores.opened.load(case)
            recording = Recording(case, streamed=mode == "sse", patience=4, edition=bench.edition)
            bench.runtime.spies.recording = recording
            bench.runtime.count_request()
            # Tokens are not parsed, so the first of them stands for any that a barrier waits for.
            awaited = " ".join(script.until_token or "" for script in (*case.model, *case.tools))
            self.post(f"/conformance/{mode}", case.args, partial(recording.heard, awaited) if mode == "sse" else None)
            recording.replied()
            assert all(call.released for call in recording.calls()), f"{case.id}: a time-out is no limit"
            if case.uses_database:
                bench.stores.opened.rows(case)

    def __call__(self, cases):
        """Seconds for all the cases."""
        began = time.perf_counter()
        for case in cases:
            twin = twin_of(case)
            if case.compile:
                self.bench.adapter.check(case.source)
                for program in filter(None, (case, twin)):
                    self.deploy(program)
            else:
                for program in filter(None, (case, case.clause == "navigate.empty" and twin)):
                    self.play(program)
        return time.perf_counter() - began
