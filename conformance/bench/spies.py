"""The spy model, the spy tools and the proxy trap: real servers on loopback."""

from collections.abc import Callable
from functools import partial

from conformance.bench.answers import answer_model, answer_tool, answer_trap
from conformance.bench.recording import Recording
from conformance.bench.spy_server import Request, Response, SpyServer
from conformance.model.case import Case
from conformance.model.errors import Unavailable


class Spies:
    """Every request is answered from, and written to, the current `recording`."""

    def __init__(self, host: str = "127.0.0.1", model_port: int | None = None, tools_port: int | None = None) -> None:
        self.recording = Recording(Case("", ""), streamed=False, patience=0)
        self._servers: list[SpyServer] = []
        try:
            for answer, port in ((answer_model, model_port), (answer_tool, tools_port), (answer_trap, None)):
                self._servers.append(SpyServer(partial(self._respond, answer), host, port))
        except Unavailable:
            self.close()
            raise
        self.model_url, self.tools_url, self.proxy_url = (server.url for server in self._servers)

    def _respond(self, answer: Callable[[Request, Recording], Response], request: Request) -> Response:
        return answer(request, self.recording)

    def close(self) -> None:
        self.recording.replied()
        for server in self._servers:
            server.close()
