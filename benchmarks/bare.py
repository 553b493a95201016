"""The limit: the same requests to the same runtime, spies and database, from the standard library's client.

Nothing is parsed, judged, logged or scheduled. It makes the runs that a trial shows the bench to have made, and what
they need of the bench (rows, a fresh runtime, the compiler) they get here too.
"""

import http.client
import json
import socket
import time
from functools import partial
from urllib.parse import urlsplit

from conformance.adapters.routes import with_endpoints
from conformance.bench.bench import WATCH_SECONDS
from conformance.bench.player import program_of
from conformance.bench.recording import Recording
from conformance.bench.variants import twin_of


class Replay:
    """For trials of edition 1, which have no rough runs and no histories."""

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
        self.post("/v1/deploy", {"source": with_endpoints(program_of(case), bench.modes), "backend": "ollama"})

    def play(self, case, observations):
        self.deploy(case, case.stateful)
        for number, observation in enumerate(observations):
            if number and case.stateful:
                self.deploy(case, fresh=True)
            elif number and case.uses_database:
                self.bench.stores.opened.load(case)
            self.run(case, observation.mode)
            if observation.watched:
                time.sleep(WATCH_SECONDS)

    def run(self, case, mode):
        bench = self.bench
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

    def repeat(self, trial):
        case = trial.case
        if trial.checked:
            self.bench.adapter.check(case.source)
        # Of the cases that are timed, only a recheck is watched, and that is made on a new runtime.
        if any(observation.watched for observation in trial.observations):
            self.bench.runtime.stop()
        self.play(case, [*trial.observations, *filter(None, [trial.control])])
        if trial.repeat:
            self.play(case, [trial.repeat])
        if trial.twin_compiled:
            self.play(twin_of(case), trial.twin_observations)

    def __call__(self, trials):
        """Seconds for all the trials."""
        began = time.perf_counter()
        for trial in trials:
            self.repeat(trial)
        return time.perf_counter() - began
