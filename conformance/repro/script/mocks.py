"""The model and the tools: servers on loopback that give prepared answers, and note each call."""

import contextlib
import hashlib
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote

DIGEST, RPC_ID, TOOL_NAME = "??????", "@id@", "@tool@"
"""These stand in an answer for what depends on the request."""


def spelt(value: Any) -> str:
    """One spelling for each JSON value: sorted keys, and 5 for 5.0."""
    whole = json.loads(json.dumps(value), parse_float=lambda text: int(n) if (n := float(text)).is_integer() else n)
    return json.dumps(whole, ensure_ascii=False, sort_keys=True)


def parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def texts_in(value: Any) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(map(texts_in, value))
    return value if isinstance(value, str) else spelt(value)


def arguments_of(rpc: Any) -> Any:
    """MCP wraps a tool's arguments, and lets a call without any leave them out."""
    params = rpc.get("params")
    if not isinstance(params, dict) or "name" not in params:
        return params
    has_none = rpc.get("method") == "tools/call" and set(params) <= {"name", "_meta"}
    return {} if has_none else params.get("arguments", params)


class Calls:
    """What the mocks have been asked during one run."""

    def __init__(self, world: Any, streams: bool = False) -> None:
        self.world, self.streams = world, streams
        self.seen: list[dict[str, Any]] = []
        self.heard = ""
        self.ended = False
        self._answered: list[Any] = []
        self._changed = threading.Condition()

    def shrunk(self, text: str) -> str:
        """With a word in the place of each long text that has come through whole."""
        for word, long_text in self.world["long_texts"].items():
            text = text.replace(long_text, word).replace(json.dumps(long_text)[1:-1], json.dumps(word)[1:-1])
        return text

    def arrived(self, call: "dict[str, Any]") -> Any:
        """Note a call, and give the first script that is for it."""
        with self._changed:
            call["late"] = self.ended
            self.seen.append(call)
            self._changed.notify_all()
            *scripts, for_any_call = self.world[call["kind"]]
            for script in scripts:
                used_up = sum(each is script for each in self._answered) == script.get("times")
                is_for_it = script.get("tool") in (None, call.get("tool"))
                if is_for_it and script.get("when", "") in texts_in(call["body"]) and not used_up:
                    self._answered.append(script)
                    return script
            return for_any_call

    def hear(self, text: str, ended: bool = False) -> None:
        with self._changed:
            self.heard += text
            self.ended = ended
            self._changed.notify_all()

    def hold(self, call: "dict[str, Any]", script: Any) -> None:
        def other_call_came() -> bool:
            return any(script["until_call"] in texts_in(other["body"]) for other in self.seen if other is not call)

        def token_came() -> bool:
            return script["until_token"] in self.heard

        # An answer that is asked for whole has no first token to wait for.
        has_tokens = self.streams and (call.get("streamed") or not script.get("at"))
        with self._changed:
            if "until_call" in script or ("until_token" in script and has_tokens):
                came = other_call_came if "until_call" in script else token_came
                self._changed.wait_for(lambda: self.ended or came(), self.world["patience"])
                call["held"] = {"for": script.get("until_call") or script["until_token"], "it came": came()}
            self._changed.wait_for(lambda: self.ended, script.get("delay_ms", 0) / 1000)


class Mock(ThreadingHTTPServer):
    """Its `role` is "model", "tools" or "trap". The trap is the runtime's proxy, and refuses every other host."""

    request_queue_size = 256

    def __init__(self, role: str, port: int, calls: Calls) -> None:
        super().__init__(("127.0.0.1", port), MockHandler)
        self.role, self.calls = role, calls
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class MockHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Mock

    def log_message(self, *_: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            super().handle()

    def do_POST(self) -> None:
        calls = self.server.calls
        body = parsed(calls.shrunk(self.read_body().decode("utf-8", "replace")))
        if self.server.role == "trap":
            calls.arrived({"kind": "model", "body": f"(a request for {self.path})"})
            self.send_error(403)
        elif self.command != "POST":
            self.send_error(404 if self.server.role == "model" else 405)
        elif self.server.role == "model":
            self.as_model(calls, body if isinstance(body, dict) else {})
        else:
            self.as_tool(calls, body)

    do_GET = do_DELETE = do_CONNECT = do_POST

    def read_body(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline().partition(b";")[0], 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def as_model(self, calls: Calls, request: Any) -> None:
        turns = []
        for message in request.get("messages") or []:
            content = message.get("content") or ""
            text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
            turns.append(["system" if message.get("role") == "developer" else message.get("role"), text])
        offered = {tool["function"]["name"]: tool["function"].get("parameters") for tool in request.get("tools") or []}
        prompt = next((text for role, text in reversed(turns) if role == "user"), "")
        call = {"kind": "model", "body": prompt, "turns": turns, "offered": offered, "streamed": request.get("stream")}
        call["sampling"] = {name: request[name] for name in ("temperature", "max_tokens") if name in request}
        script = calls.arrived(call)
        form = "streamed" if call["streamed"] else "whole"
        # The model asks for a tool only until it has been given the result.
        if "asks_for" in script and offered and turns[-1][0] != "tool":
            name = next(name for name in [*script["asks_for"], *offered] if name in offered)
            self.answer(script[f"{form}_call"], {TOOL_NAME: name}, call, script)
        else:
            self.answer(script[form], {}, call, script)

    def as_tool(self, calls: Calls, body: Any) -> None:
        call = {"kind": "tools", "tool": unquote(self.path).strip("/"), "body": body}
        others = calls.world["mcp"].get(call["tool"])
        if not (others and isinstance(body, dict) and "jsonrpc" in body):
            script = calls.arrived(call)
            return self.answer(script["plain"], {}, call, script)
        fillings = {json.dumps(RPC_ID): json.dumps(body.get("id"))}
        method = body.get("method") if "id" in body else "notifications/"
        if method in others:
            return self.answer(others[method], fillings, call, {})
        call.update(rpc=body, body=arguments_of(body))
        script = calls.arrived(call)
        return self.answer(script["mcp"], fillings, call, script)

    def answer(self, answer: Any, fillings: "dict[str, str]", call: "dict[str, Any]", script: Any) -> None:
        """Send a prepared answer, write by write. `None` among its writes is where it is held."""
        calls = self.server.calls
        accepted = f"{self.headers.get('Accept')} {self.headers.get('Accept-Encoding')}"
        answer = next((other for word, other in answer.get("if_accepted", {}).items() if word in accepted), answer)
        digest = hashlib.sha256(spelt(call["body"]).encode("utf-8", "backslashreplace")).hexdigest()[:6]
        writes = answer["writes"]
        for mark, filling in {f" h{DIGEST}": f" h{digest}", **fillings}.items():
            writes = [data and data.replace(mark.encode(), filling.encode()) for data in writes]
        if None not in writes:
            calls.hold(call, script)
        self.send_head(answer, sum(map(len, filter(None, writes))))
        in_chunks = answer["framing"] == "chunks"
        for data in writes:
            if data is None:
                calls.hold(call, script)
            elif data:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data) if in_chunks else data)
                time.sleep(0.0005 if answer.get("apart") else 0)
        if answer.get("cut"):
            self.connection.shutdown(socket.SHUT_RDWR)
        elif in_chunks:
            trailers = "".join(f"{name}: {value}\r\n" for name, value in answer.get("trailers", {}).items())
            self.wfile.write(f"0\r\n{trailers}\r\n".encode())

    def send_head(self, answer: Any, length: int) -> None:
        if answer.get("early_hints"):
            self.wfile.write(b"HTTP/1.1 103 Early Hints\r\n\r\n")
        self.send_response_only(answer["status"])
        for name, value in answer["headers"].items():
            self.send_header(name, value)
        if answer["framing"] == "length":
            self.send_header("Content-Length", str(length + 64 if answer.get("cut") else length))
        elif answer["framing"] == "chunks":
            self.send_header("Transfer-Encoding", "chunked")
        else:
            self.send_header("Connection", "close")
        self.end_headers()
