"""The plan that a script plays, and the files that hold both."""

import ast
import pprint
import re
from dataclasses import replace
from pathlib import Path
from typing import Final

from conformance import __version__
from conformance.adapters import Manifest, Wiring
from conformance.adapters.executable import BACKEND, RUN_ARGUMENTS, environment, with_run
from conformance.adapters.manifest import built_in
from conformance.adapters.releases import OLLAMA_PORT, release_number
from conformance.adapters.routes import PAGE, POLL, request_for, with_endpoints
from conformance.bench.bench import SETTLE_SECONDS
from conformance.bench.database import statements_for
from conformance.bench.player import program_of
from conformance.bench.runtime import MODEL_KEY
from conformance.bench.variants import renamed, twin_of, worded
from conformance.clauses import CLAUSES, own_clause
from conformance.delivery import STREAM
from conformance.model.case import Case
from conformance.model.editions import FIRST_EDITION
from conformance.model.errors import InputError
from conformance.model.modes import MODES
from conformance.model.signature import Signature
from conformance.model.stretch import long_text, stretched
from conformance.model.values import Json, canonical, reread
from conformance.repro import answers, wording
from conformance.repro.script.mocks import DIGEST
from conformance.repro.wording import ATTACH_THE_WITNESS

SCRIPT: Final = "repro.py"
LARGEST: Final = 10 * 1024**2
"""Of a script. Issue trackers take little more."""

_PARTS: Final = ("mocks", "tables", "server", "showing", "main")
_OPENING: Final = f'''"""Shows a bug of an AXON runtime:  python repro.py EXECUTABLE

It starts the runtime, with mocks of the model and the tools on loopback, runs program.axon in each mode, and prints
what happened beside what was expected. It needs Python 3.9 or later, and psql if the program has tables.
All that is particular to this bug is in PLAN, at the end. Written by axon-conformance {__version__}.
"""
'''


def repro_files(case: Case, bug: Signature, manifest: Manifest, modes: tuple[str, ...]) -> dict[str, str]:
    """The script and its programs, by name. Raises `InputError` for a bug that a script cannot show."""
    _refuse_what_a_script_cannot_show(case, bug, manifest)
    case = worded(renamed(case, manifest.fields.confidence), manifest.replies)
    worlds = _worlds(case, bug)

    # A delivery may divide the blank for a digest, and the runs have to get the same replies.
    digest = "000000" if case.delivery and "rough" in worlds else DIGEST
    files: dict[str, str] = {}
    plan = _about_the_bug(case, bug, digest, worlds) | _about_the_runtime(case, manifest, modes)
    plan["worlds"] = []
    for name, world in worlds.items():
        source = stretched(world.source, world.stretch)
        file = "program.axon" if source == worlds[""].source else f"program-{name}.axon"
        files[file] = source
        plan["worlds"].append({"name": name, "program": file} | _about_a_world(world, manifest, modes, digest))
    if len(repr(plan)) > LARGEST:
        raise InputError(
            f"{case.id}: its long texts would make a script of over {LARGEST >> 20} MB.", ATTACH_THE_WITNESS
        )
    return {SCRIPT: _script(plan), **files}


def _is_of_later_edition(bug: Signature) -> bool:
    """No clause of the first edition looks at a case's requests or at its rough run."""
    return CLAUSES[bug.clause].edition > FIRST_EDITION


def _refuse_what_a_script_cannot_show(case: Case, bug: Signature, manifest: Manifest) -> None:
    if manifest.adapter != "http":
        raise InputError(
            f'The runner "{manifest.name}" has an adapter of its own, and a script speaks only axon-lang\'s HTTP wire.',
            f"If the runtime speaks that too, give --runner axon-lang. Or else: {ATTACH_THE_WITNESS}",
        )
    if case.requests and _is_of_later_edition(bug):
        raise InputError(f"{case.id}: its bug takes several requests, and a script sends one.", ATTACH_THE_WITNESS)
    if case.endpoint:
        raise InputError(
            f"{case.id}: its bug takes an endpoint of its own, and a script has plain ones.", ATTACH_THE_WITNESS
        )


def _worlds(case: Case, bug: Signature) -> dict[str, Case]:
    """The forms of the case that the script plays, by name. The calm one has no name."""
    worlds = {"": case.calm}
    if case.is_rough and _is_of_later_edition(bug):
        worlds["rough"] = case
    twin = twin_of(case.calm)
    if twin and case.twin and not case.compile and (own_clause(case).bench.twin_runs or case.twin.alike):
        worlds["twin"] = twin
    return worlds


def _about_the_bug(case: Case, bug: Signature, digest: str, worlds: dict[str, Case]) -> dict[str, Json]:
    expected = {}
    for aspect, value in (case.golden or {}).items():
        depends_on_a_digest = re.search(r" h[0-9a-f]{6}\b", canonical(value))
        if aspect in wording.TITLES and (digest == DIGEST or not depends_on_a_digest):
            expected[aspect] = reread(value) if aspect == "result" else value
    return {
        "heading": wording.heading(case, bug, rough="rough" in worlds, twin="twin" in worlds),
        "expected": expected,
        "shown": wording.aspects_to_show(case, bug),
        "titles": wording.TITLES,
        "compiles_only": case.compile is not None,
        "has_par": case.facts.has("par"),
        "markers": case.facts.markers,
        "restarts": case.stateful,
        "settle_seconds": SETTLE_SECONDS if CLAUSES[bug.clause].bench.late_effects else 0,
    }


def _about_the_runtime(case: Case, manifest: Manifest, modes: tuple[str, ...]) -> dict[str, Json]:
    # A script is made to be passed on, and the settings of a user's own runner may be secrets.
    is_ours = manifest.name.partition(":")[0] in built_in() and Path(manifest.folder).parent.name == "runners"
    public = {name: value for name, value in manifest.env.items() if is_ours and "{" not in value}
    # The script fills in these blanks, once its mocks and its database are up.
    dsn = "{dsn}" if case.uses_database else ""
    wiring = Wiring("{model}", "{tools}", "{trap}", dsn, "" if case.keyless else MODEL_KEY)
    fixed_port_before = manifest.releases.fixed_model_port_before
    return {
        "modes": list(modes),
        "streaming": [mode for mode in modes if MODES[mode].streams],
        "env": public,
        "your_env": [name for name in manifest.env if name not in public],
        "wiring": environment(Manifest(name=manifest.name), wiring),
        "database": manifest.database if case.uses_database else "",
        "fields": manifest.fields.model_dump(exclude={"confidence"}),
        "deploy": {"backend": BACKEND},
        "run": list(RUN_ARGUMENTS),
        "start_seconds": manifest.limits.start_seconds,
        "run_seconds": manifest.limits.run_seconds,
        "fixed_port": OLLAMA_PORT,
        "fixed_port_before": list(release_number(fixed_port_before)) if fixed_port_before else [],
    }


def _about_a_world(case: Case, manifest: Manifest, modes: tuple[str, ...], digest: str) -> dict[str, Json]:
    program = program_of(case)
    bare = replace(program, source="")
    requests = {}
    for mode in modes:
        if MODES[mode].served:
            request = request_for(program, mode)
            accept = STREAM if MODES[mode].streams else "*/*"
            requests[mode] = {"path": request.path, "body": request.body, "accept": accept}
        if MODES[mode].polls:
            requests[mode]["then_poll"] = POLL.format(trace="{trace}", after=0, limit=PAGE)
    return {
        "endpoints": with_endpoints(bare, modes),
        "run": with_run(program).removeprefix(program.source),
        "requests": requests,
        "tables": statements_for(stretched(case.tables, case.stretch)),
        "sql": case.sql,
        "patience": manifest.limits.barrier_seconds,
        "long_texts": {word: long_text(word, size) for word, size in case.stretch.items()},
        "model": answers.model_scripts(case, digest),
        "tools": answers.tool_scripts(case, digest),
        "mcp": answers.mcp_handshakes(case),
    }


def _script(plan: dict[str, Json]) -> str:
    """The parts in one file, with their imports gathered at its top."""
    imports: set[str] = set()
    bodies = []
    for part in _PARTS:
        text = (Path(__file__).parent / "script" / f"{part}.py").read_text(encoding="utf-8")
        module = ast.parse(text)
        own = [node for node in module.body if isinstance(node, ast.Import | ast.ImportFrom)]
        imports.update(line for line in map(ast.unparse, own) if not line.startswith("from conformance"))
        code = "\n".join(text.split("\n")[own[-1].end_lineno :]).strip()
        bodies.append(f"# {ast.get_docstring(module)}\n\n{code}")
    gathered = "\n".join(sorted(imports, key=lambda line: (line.startswith("from"), line)))
    data = f"PLAN = {pprint.pformat(plan, width=200, sort_dicts=False, compact=True)}"
    ending = 'if __name__ == "__main__":\n    sys.exit(main(PLAN))\n'
    return "\n\n\n".join([f"{_OPENING}\n{gathered}", *bodies, data, ending])
