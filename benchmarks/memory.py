"""Memory over time, on Linux: python -m benchmarks.memory fuzz --time 30m ...

Once a minute it prints the resident size of the command and of each process that it started.
"""

import re
import subprocess
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path


def sizes(pid):
    with suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text()
        if resident := re.search(r"VmRSS:\s+(\d+)", status):
            yield f"{status.split()[1]} {int(resident[1]) // 1024} MB"
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from sizes(child)


if __name__ == "__main__":
    command = subprocess.Popen([sys.executable, "-m", "conformance", *sys.argv[1:]])
    for minute in count(1):
        with suppress(subprocess.TimeoutExpired):
            sys.exit(command.wait(60))
        print(f"minute {minute}: {', '.join(sizes(command.pid))}", flush=True)
