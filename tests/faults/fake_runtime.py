"""A runtime with axon-lang's wire that misbehaves as the name of the deployed flow tells it to.

Its first argument is a quirk of the whole process, and its second a folder for what it reports.
"""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

QUIRK, FOLDER, *ARGUMENTS = sys.argv[1:]
GOOD = b'{"result": "ok", "provenance_chain": ["flow"]}'
BODIES = {
    "Garbage": b"<html>",
    "BadUtf8": b'{"result": "\xff"}',
    "Surrogate": b'{"result": "\\ud800", "provenance_chain": ["\\udfff"]}',
    "NotANumber": b'{"result": NaN}',
    "Duplicates": b'{"result": 1, "result": 2}',
    "Deep": b'{"result": ' + b"[" * 100_000 + b"]" * 100_000 + b"}",
}
deployed = ""


def note(name):
    with Path(FOLDER, name).open("a") as file:
        file.write(f"{os.getpid()}\n")


def once(name):
    first = not Path(FOLDER, name).exists()
    note(name)
    return first


def post(url, body):
    build_opener(ProxyHandler({})).open(url, json.dumps(body).encode()).read()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def start(self, status=200, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()

    def do_GET(self):
        self.start()

    do_PUT = do_GET

    def do_POST(self):
        global deployed
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/v1/deploy":
            deployed = body["source"]
            self.start()
            self.wfile.write(b'{"success": true}')
        else:
            self.run(re.search(r"flow (\w+)", deployed)[1], body)

    def forever(self, data, pause):
        while True:
            self.wfile.write(data)
            time.sleep(pause)

    def run(self, flow, arguments):
        streamed = self.path.endswith("sse")
        if "step " in deployed and QUIRK != "other-model":
            post(os.environ["OLLAMA_HOST"], {"messages": [{"role": "user", "content": "canary"}]})
        if "use " in deployed and QUIRK != "other-tools":
            post(os.environ["AXON_TOOL_BASE_URL"] + "/probe", {"v": arguments.get("word")})
        if flow.startswith("Talks"):
            key = os.environ.get("VENDOR_SETTING")
            print(f"\x1b[33m{flow}\x1b[0m at {self.path} with {key}\n::error::\x07<img>", flush=True)
        if flow == "TalksAndDies":
            os.write(2, b"last words")
            os._exit(9)
        if flow == "Crash" or (QUIRK == "rots" and Path(FOLDER, "Crash").exists()):
            note("Crash")
            os._exit(9)
        if flow == "FillOnce" and once(flow):
            subprocess.run(["/bin/sh", "-c", "cat /dev/zero > small/filling"], cwd=FOLDER)
            os._exit(9)
        if flow == "KillsWorkerLater":
            # It fails the first time, and from its recheck on takes the worker with it.
            if not streamed and not once(flow):
                os.kill(os.getppid(), signal.SIGKILL)
            os._exit(9)
        if flow == "Hang" or (flow == "HangOnce" and once("hanging")):
            threading.Event().wait()
        if flow == "Limited" or (flow == "LimitedOnce" and once(flow)):
            return self.start(429)
        if flow == "DripHeaders":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX: ")
            self.forever(b"x", 0.1)
        if flow == "Flood":
            sys.stdout.write("noise" * 10_000_000)
        self.start(kind="text/event-stream" if streamed else "application/json")
        if flow == "Drip":
            self.forever(b": keepalive\n\n", 0.1)
        if flow == "Endless":
            self.forever(b'event: axon.token\ndata: {"token": "%b"}\n\n' % (b"x" * 100_000), 0)
        data = BODIES.get(flow, GOOD)
        return self.wfile.write(b"event: axon.complete\ndata: %b\n\n" % data if streamed else data)


if ARGUMENTS[0] == "version":
    print("fake 1.0.0")
elif QUIRK == "no-server":
    print("this build has no server", file=sys.stderr)
    sys.exit(2)
else:
    note("pids")
    Path(FOLDER, "environment").write_text(json.dumps([dict(os.environ), os.listdir()]))  # noqa: PTH208
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with Path(FOLDER, "pids").open("a") as pids:
        pids.write(f"{subprocess.Popen(['/bin/sleep', '600']).pid}\n")
    if QUIRK == "never-starts":
        threading.Event().wait()
    ThreadingHTTPServer(("127.0.0.1", int(ARGUMENTS[-1])), Handler).serve_forever()
