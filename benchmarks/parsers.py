"""Coverage-guided fuzzing of our own parsers, with atheris.

    pip install atheris
    python -m benchmarks.parsers axon|filters|sse|front-matter|run-log [-max_total_time=600]

A parser may refuse its input with its own error. Anything else is a crash, which libFuzzer saves.
"""

import gzip
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["conformance", "tomllib"]):
    from conformance import shipped
    from conformance.adapters.dialects import DIALECTS
    from conformance.adapters.manifest import Fields
    from conformance.corpus.reader import parse_case
    from conformance.corpus.writer import render_case
    from conformance.language import ParseError, parse, render
    from conformance.model.errors import InputError
    from conformance.reference.filters import parse_order, parse_where
    from conformance.reference.ports import Failure
    from conformance.report.log import parse_run
    from conformance.report.summary import Summary
    from conformance.report.terminal import report_lines

DATA = Path(__file__).parent.parent / "tests" / "data" / "axon-lang-4.5.0"


def axon(data):
    try:
        program = parse(data.decode("utf-8", "replace"))
    except ParseError:
        return
    assert parse(render(program)) == program


def filters(data):
    for parser in (parse_where, parse_order):
        with suppress(Failure):
            parser(data.decode("utf-8", "replace"))


def sse(data):
    for dialect in set(DIALECTS.values()):
        whole, split = dialect(Fields(), len), dialect(Fields(), len)
        whole.feed(data)
        for start in range(0, len(data), 7):
            split.feed(data[start : start + 7])
        assert whole.reply() == split.reply()


def front_matter(data):
    try:
        case = parse_case(data.decode("utf-8", "replace"), "case")
    except InputError:
        return
    assert parse_case(render_case(case), "case") == case


def run_log(data):
    try:
        summary = Summary(parse_run(data.splitlines(keepends=True), "log"))
    except InputError:
        return
    summary.data()
    list(report_lines(summary, Path()))


def programs():
    return [path.read_bytes() for path in sorted(shipped.folder("cases").rglob("*.axon"))]


def streams():
    replies = json.loads((DATA / "replies.json").read_text()).values()
    return [exchange["body"].encode() for exchanges in replies for exchange in exchanges if exchange["stream"]]


def logs():
    header, *results, footer = gzip.decompress((DATA / "results.jsonl.gz").read_bytes()).splitlines(keepends=True)
    header = header[: header.index(b'"planned"')] + b'"planned":[]}\n'
    return [header + line + footer for line in sorted(results, key=len)[:60]]


TARGETS = {
    "axon": (axon, programs),
    "filters": (filters, lambda: [b"id = 'a' and n >= 2.5 or t like \"%${x}\"", b"d < now() - interval '1 day'"]),
    "sse": (sse, streams),
    "front-matter": (front_matter, programs),
    "run-log": (run_log, logs),
}

if __name__ == "__main__":
    target, seeds = TARGETS[sys.argv[1]]
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(seeds()):
            Path(folder, str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], folder, "-max_total_time=600", "-timeout=20", *sys.argv[2:]], target)
        atheris.Fuzz()
