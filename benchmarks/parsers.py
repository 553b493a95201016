"""Coverage-guided fuzzing of our own parsers, with atheris.

    pip install atheris
    python -m benchmarks.parsers axon|filters|sse|front-matter|run-log [-max_total_time=600]

A parser may refuse its input with its own error. Anything else is a crash, which libFuzzer saves.
"""

import gzip
import json
import random
import sys
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["conformance", "tomllib"]):
    from conformance import shipped
    from conformance.adapters.dialects import AnthropicStream, AxonStream, OpenAiStream
    from conformance.adapters.manifest import Fields
    from conformance.corpus.reader import digest, parse_case
    from conformance.corpus.writer import render_case
    from conformance.language import ParseError, parse, render
    from conformance.language.filters import read_order, read_where
    from conformance.model.errors import InputError
    from conformance.report.baseline import Baseline
    from conformance.report.baseline_update import render_baseline, updated
    from conformance.report.certificate import certificate_files
    from conformance.report.diff import compare_runs
    from conformance.report.diff.views import markdown
    from conformance.report.formats.badge import render_badge
    from conformance.report.formats.junit import render_junit
    from conformance.report.formats.markdown import render_markdown
    from conformance.report.formats.page import render_page
    from conformance.report.formats.run_report import reports_of
    from conformance.report.log import parse_run
    from conformance.report.logged_results import judge_logged
    from conformance.report.summary import Summary
    from conformance.report.terminal import closing_lines, report_lines

DATA = Path(__file__).parent.parent / "tests" / "data" / "axon-lang-4.5.0"


def axon(data):
    try:
        program = parse(data.decode("utf-8", "replace"))
    except ParseError:
        return
    assert parse(render(program)) == program


def filters(data):
    text = data.decode("utf-8", "replace")
    read_order(text)
    where = read_where(text)
    assert where.fault or read_where(str(where)) == where


def sse(data):
    for dialect in (AxonStream, OpenAiStream, AnthropicStream):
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
    """A log that is not refused goes through everything that reads one."""
    try:
        run = parse_run(data.splitlines(keepends=True), "log")
    except InputError:
        return
    summary = Summary(run)
    shown = reports_of([summary])
    texts = [line.text for lines in (report_lines, closing_lines) for line in lines(summary, Path())]
    texts += [render(shown) for render in (render_badge, render_junit, render_markdown)]
    texts += [render_baseline(updated(Baseline(), run)), markdown(compare_runs(run, run))]
    texts += [json.dumps(summary.data(), allow_nan=False), *certificate_files(summary).values()]
    for result in run.results.values():
        with suppress(InputError):
            judge_logged(result.trial, run.header.modes)
        texts += [digest([result.trial.case]), render_case(result.trial.case)]
    # The page costs more than all the rest.
    if zlib.crc32(data) % 16 == 0:
        texts.append(render_page(shown))
    "".join(texts).encode()


def slots(value):
    """Every place in a JSON value, as its container and its key."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def edit_json(data, limit, seed):
    """Most edits of bytes only spoil the JSON, so three in four change one value in it."""
    choose = random.Random(seed)
    try:
        records = [json.loads(line) for line in data.splitlines()]
    except (ValueError, RecursionError):
        records = []
    if not records or choose.random() < 0.25:
        return atheris.Mutate(data, limit)
    places = list(slots(records))
    (container, key), (other, its_key) = choose.choice(places), choose.choice(places)
    match choose.randrange(4):
        case 0:
            del container[key]
        case 1:
            container[key] = json.loads(json.dumps(other[its_key]))
        case 2 if isinstance(container[key], str):
            text = container[key].encode("utf-8", "replace")
            container[key] = atheris.Mutate(text, len(text) + 20).decode("utf-8", "surrogateescape")
        case _:
            container[key] = choose.choice([None, True, 0, -1, 1e308, 10**400, "", "\0", [], [[]], {}, {"": {}}])
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()[:limit]


def programs():
    return [path.read_bytes() for path in sorted(shipped.folder("cases").rglob("*.axon"))]


def streams():
    replies = json.loads((DATA / "replies.json").read_text()).values()
    return [exchange["body"].encode() for exchanges in replies for exchange in exchanges if exchange["stream"]]


def logs():
    """For each clause, the shortest of its cases as a log of its own, in `json` and `sse`."""
    lines = gzip.decompress((DATA / "results.jsonl.gz").read_bytes()).splitlines()
    header, *results, footer = map(json.loads, lines)
    shortest = {}
    for result in sorted(results, key=lambda result: -len(str(result))):
        trial = result["trial"]
        trial["observations"] = trial.get("observations", [])[:2]
        result["verdicts"] = [each for each in result["verdicts"] if each["mode"] in ("json", "sse", "compile")]
        head = header | {"planned": [trial["case"]["id"]], "modes": ["json", "sse"]}
        shortest[trial["case"]["clause"]] = (head, result | {"type": "case"}, footer)
    return ["".join(f"{json.dumps(record)}\n" for record in log).encode() for log in shortest.values()]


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
        options = [sys.argv[0], folder, "-max_total_time=600", "-timeout=20", *sys.argv[2:]]
        atheris.Setup(options, target, **({"custom_mutator": edit_json} if target is run_log else {}))
        atheris.Fuzz()
