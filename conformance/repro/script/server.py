"""The runtime: started, sent a program and a request, and stopped."""

import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from conformance.repro.script.mocks import parsed, spelt
from conformance.repro.script.tables import CannotRun

BROKEN = (OSError, http.client.HTTPException)


def at(value: Any, *path: Any) -> Any:
    """What lies at a path in some JSON, or None."""
    try:
        for key in path:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def token_in(event: str, data: Any) -> str:
    """In any of the three dialects."""
    text = at(data, "token") if event == "axon.token" else None
    text = text or at(data, "choices", 0, "delta", "content") or at(data, "delta", "text")
    return text if isinstance(text, str) else ""


def note_ending(reply: "dict[str, Any]", data: Any, fields: Any) -> None:
    """Add to a reply what an envelope, or an event of a stream, says of the run."""
    if not isinstance(data, dict):
        return
    for aspect, names in fields.items():
        for name in reversed(names):
            if name in data:
                reply[aspect] = data[name]
    if error := data.get("error"):
        words = at(error, "message") or error
        reply.setdefault("error", words if isinstance(words, str) else spelt(words))
    if error or data.get("success") is False or data.get("terminal_reason") == "error":
        reply["outcome"] = "failed"
    if names := at(data, "step_audit", "step_names"):
        reply["nodes"] = [names, at(data, "step_audit", "step_results")]
    note_ending(reply, data.get("axon_metadata"), fields)


class Server:
    def __init__(self, executable: "list[str]", plan: Any, folder: Path) -> None:
        self.executable, self.plan, self.folder = executable, plan, folder
        self.env: dict[str, str] = plan["env"]
        self.log = folder / "log"
        self.process: Any = None
        self.port = 0

    def command(self, *arguments: str, source: str = "") -> "tuple[int, str]":
        """The exit code and the output of one of the runtime's commands."""
        (self.folder / "program.axon").write_text(source, encoding="utf-8")
        options: Any = {"env": self.env, "cwd": self.folder, "timeout": self.plan["run_seconds"]}
        try:
            done = subprocess.run([*self.executable, *arguments], capture_output=True, **options)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CannotRun(f"The runtime cannot be run: {error}.") from None
        return done.returncode, (done.stdout + done.stderr).decode("utf-8", "replace").strip()

    def start(self) -> None:
        self.stop()
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        command = [*self.executable, "serve", "--port", str(self.port)]
        with self.log.open("ab") as log:
            streams: Any = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, start_new_session=True, **streams)
        deadline = time.monotonic() + self.plan["start_seconds"]
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(*BROKEN), contextlib.closing(self.send("GET", "/v1/health/live")) as response:
                if response.status == 200:
                    return
            time.sleep(0.02)
        raise CannotRun(f"`serve` did not start. It printed: {self.log.read_text(errors='replace')[-500:]}")

    def stop(self) -> None:
        if self.process:
            with contextlib.suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None

    def send(self, method: str, path: str, body: Any = None, accept: str = "*/*") -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=self.plan["run_seconds"])
        data = None if body is None else json.dumps(body).encode()
        connection.request(method, path, data, {"Content-Type": "application/json", "Accept": accept})
        return connection.getresponse()

    def deploy(self, source: str) -> "tuple[bool, str]":
        """Whether the program is accepted, and if not, why."""
        try:
            body = parsed(self.send("POST", "/v1/deploy", {**self.plan["deploy"], "source": source}).read().decode())
        except (*BROKEN, ValueError) as error:
            return False, f"no answer: {error}"
        return bool(at(body, "success")), str(at(body, "error") or body)

    def run(self, request: Any, heard: "Callable[[str], None]") -> "dict[str, Any]":
        reply: dict[str, Any] = {"outcome": "completed", "wire": ""}
        try:
            with contextlib.closing(self.send("POST", request["path"], request["body"], request["accept"])) as response:
                if "event-stream" in response.getheader("Content-Type", ""):
                    self.read_stream(response, reply, heard)
                else:
                    self.read_envelope(response, reply)
            if request.get("then_poll") and reply["outcome"] == "completed":
                page = request["then_poll"].format(trace=at(parsed(reply["wire"]), "trace_id"))
                self.read_envelope(self.send("GET", page), reply)
                reply["polled"] = at(parsed(reply["wire"]), "step_outputs")
                if at(reply, "polled", -1, "step") == "return":
                    reply.setdefault("result", at(reply, "polled", -1, "output"))
        except BROKEN as error:
            reply.update(outcome="no answer", error=f"{type(error).__name__}: {error}")
        return reply

    def read_envelope(self, response: http.client.HTTPResponse, reply: "dict[str, Any]") -> None:
        reply["wire"] = response.read().decode("utf-8", "replace")
        body = parsed(reply["wire"])
        note_ending(reply, body, self.plan["fields"])
        if response.status != 200:
            reply.update(outcome="failed", error=f"HTTP {response.status}: {reply['wire']}")
        elif not isinstance(body, dict):
            reply.update(outcome="no answer", error=reply["wire"])

    def read_stream(self, response: Any, reply: "dict[str, Any]", heard: "Callable[[str], None]") -> None:
        deadline = time.monotonic() + self.plan["run_seconds"]
        event, data, ends = "", [], 0
        for line in (raw.decode("utf-8", "replace") for raw in response):
            if time.monotonic() > deadline:
                raise TimeoutError("the stream does not end")
            reply["wire"] += line
            field, _, value = line.rstrip("\r\n").partition(":")
            if field == "event":
                event = value.strip()
            elif field == "data":
                data.append(value)
            elif not line.strip():
                content = parsed("\n".join(data).strip())
                if token := token_in(event, content):
                    reply["text"] = reply.get("text", "") + token
                    heard(token)
                note_ending(reply, content, self.plan["fields"])
                if event in ("axon.error", "error"):
                    reply["outcome"] = "failed"
                ends += event in ("axon.complete", "message_stop") or content == "[DONE]"
                event, data = "", []
        if not ends and reply["outcome"] == "completed":
            reply.update(outcome="no answer", error="the stream has no terminal event")
