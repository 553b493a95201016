"""Case files to cases."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from conformance import shipped
from conformance.clauses import CLAUSES
from conformance.corpus.addresses import redirected, without_passwords
from conformance.corpus.endpoint import endpoint_faults, needed_by_endpoint
from conformance.corpus.expression import matcher
from conformance.corpus.facts import facts_of, plain_facts
from conformance.corpus.front_matter import CaseText, split_case
from conformance.corpus.schema import FrontMatter
from conformance.files import line_of, parse_toml, read_text
from conformance.goldens.store import parse_golden, read_golden
from conformance.language import ParseError, capabilities, parse, tree
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.editions import FIRST_EDITION, NEWEST_EDITION
from conformance.model.errors import InputError, suggest
from conformance.model.facts import Facts
from conformance.model.stretch import stands_in
from conformance.model.values import canonical
from conformance.system import shelf

_CLAUSE = re.compile(r"""^[ \t]*["']?clause["']?[ \t]*=[ \t]*["']+([\w.]+)""", re.MULTILINE)
_EDITION = re.compile(r"^edition = (\d+)$", re.MULTILINE)


@dataclass(frozen=True)
class _CaseFile:
    place: str
    text: CaseText

    def place_of(self, *keys: str | int) -> str:
        return f"{self.place}:{self.text.toml_line + line_of(self.text.toml, keys) - 1}"


def parse_case(text: str, case_id: str, place: str | None = None) -> Case:
    """Read the text of a case file. `place` is what errors call it.

    An address of the case's own is replaced by ours, and `facts.redirected` says so.
    """
    place = place or case_id
    file = _CaseFile(place, split_case(text, place))
    front = parse_toml(FrontMatter, file.text.toml, place, file.text.toml_line)
    data = front.model_dump(exclude_defaults=True, exclude={"format", "facts", "golden"})
    case = codec.decode(Case, {**data, "id": case_id, "source": file.text.source})
    own = CLAUSES.get(case.clause)
    if bool(case.compile) != bool(own and own.compiler):
        where = file.place_of("compile" if case.compile else "clause")
        raise InputError(f"{where}: [compile] and the compile clauses go together.", "Give both or neither.")
    case = replace(case, flow=_flow_to_run(case, file))
    _check_twin(case, file)
    _check_stretch(case, file)
    _check_requests(case, file)
    for cause, way_out in endpoint_faults(case):
        raise InputError(f"{file.place_of('endpoint')}: {cause}", way_out)
    case = replace(case, edition=max(case.edition, _first_edition_to_judge(case)))
    safe = redirected(case)
    case = replace(safe.case, facts=replace(_facts(safe.case, front), redirected=safe.notes))
    _check_scripts(case, file)
    if front.golden is not None:
        case = replace(case, golden=parse_golden(front.golden, file.place_of("golden")))
    if own and own.capability and own.capability not in case.needs:
        case = replace(case, needs=(*case.needs, own.capability))
    if case.edition > FIRST_EDITION and not case.plain:
        needs = (*case.needs, *capabilities.needed(parse(case.source)))
        case = replace(case, needs=tuple(dict.fromkeys(needs)))
    if case.endpoint:
        case = replace(case, needs=tuple(dict.fromkeys((*case.needs, *needed_by_endpoint(case)))))
    return case


def _flow_to_run(case: Case, file: _CaseFile) -> str:
    try:
        program = parse(case.source)
    except ParseError as error:
        line = file.text.source_line + error.line - 1
        raise InputError(f"{file.place}:{line}: {error.message.rstrip('.')}.") from None
    # Also those that we cannot read, since a case may be about a program that does not compile.
    declared = [found for found in program.all(tree.Declaration) if found.construct.keyword == "flow"]
    flows = set(map(tree.declared_name, declared)) - {""}
    if case.flow:
        # A flow may also be declared inside text that we do not know.
        nested = any(case.flow in part.words for flow in declared for part in tree.opaque_parts(flow))
        if case.flow not in flows and not nested:
            cause = f'{file.place_of("flow")}: the program has no flow "{case.flow}".'
            raise InputError(cause, suggest(case.flow, flows))
        return case.flow
    if not flows:
        raise InputError(f"{file.place}: the program has no flow.", "Add one.")
    if len(flows) > 1:
        raise InputError(f"{file.place}: the program has {len(flows)} flows.", 'Name one with flow = "...".')
    return flows.pop()


def _facts(case: Case, front: FrontMatter) -> Facts:
    if case.plain:
        facts = plain_facts(case.source, case.flow)
    else:
        facts = facts_of(case.source, case.flow, edition=case.edition)
    if front.facts is None or facts.parsed:
        return facts
    # The author may know what we cannot tell.
    if front.facts.cognitive is not None:
        facts = replace(facts, cognitive=front.facts.cognitive)
    return replace(facts, returns=facts.returns or front.facts.returns)


def _check_scripts(case: Case, file: _CaseFile) -> None:
    slugs = [tool.slug for tool in case.facts.tools.values()]
    for index, script in enumerate(case.tools):
        if case.facts.parsed and script.tool and script.tool not in slugs:
            cause = f'no tool has the slug "{without_passwords(script.tool)}".'
            raise InputError(f"{file.place_of('tools', index, 'tool')}: {cause}", suggest(script.tool, slugs))


def _check_twin(case: Case, file: _CaseFile) -> None:
    if case.twin is None:
        return
    if case.twin.replace and case.source.count(case.twin.replace[0]) != 1:
        cause = "the text to replace must stand exactly once in the program."
        raise InputError(f"{file.place_of('twin', 'replace')}: {cause}", "Quote more of it.")
    for table, rows in case.twin.rows.items():
        if table not in case.tables or any(set(row) - set(case.tables[table].columns) for row in rows):
            cause = f'the twin\'s rows do not fit a table "{table}".'
            raise InputError(f"{file.place_of('twin', 'rows')}: {cause}", "Declare it under [tables].")


def _first_edition_to_judge(case: Case) -> int:
    """An earlier edition would pass the case without looking at what it is about."""
    own = CLAUSES.get(case.clause)
    has_a_newer_world = case.is_rough or case.requests or case.endpoint
    return max(own.edition if own else FIRST_EDITION, 2 if has_a_newer_world else FIRST_EDITION)


def _check_stretch(case: Case, file: _CaseFile) -> None:
    for word in case.stretch:
        if not stands_in(word, case):
            cause = f'"{word}" stands nowhere in the program, its arguments, its rows or its scripts.'
            raise InputError(f"{file.place_of('stretch', word)}: {cause}", "Put it where the long text is to be.")


def _check_requests(case: Case, file: _CaseFile) -> None:
    for index, request in enumerate(case.requests):
        place = file.place_of("requests", index)
        if request.redeploy and request.redeploy[0] not in case.source:
            raise InputError(f"{place}: the text that `redeploy` replaces is not in the program.", "Quote it exactly.")
        for name in request.args.keys() - case.args.keys():
            hint = f"{suggest(name, case.args)} A request can only change one of the case's `args`."
            raise InputError(f'{place}: the case has no argument "{name}".', hint)
        if case.sql:
            raise InputError(f"{place}: requests do not go with `sql`.", "Declare the tables under [tables].")
        if request.holds_a_run and any(script.times for script in (*case.calm.model, *case.tools)):
            cause = "where runs overlap, it is free which of them a script with `times` answers."
            raise InputError(f"{place}: {cause}", "Tell the requests apart by an argument, and script by `when`.")


def read_case(path: str | PathLike[str], case_id: str | None = None, *, goldens: bool = True) -> Case:
    """Read a case file, with the golden that lies beside it unless it holds its own."""
    path = Path(path)
    case = parse_case(read_text(path), case_id or path.stem, str(path))
    if goldens and case.golden is None:
        return replace(case, golden=read_golden(path))
    return case


def is_program(path: Path) -> bool:
    """Whether a file in a folder is to be read. Windows keeps a name in whatever letter case it was typed."""
    return path.suffix.lower() == ".axon" and not path.name.startswith(".")


def case_files(folders: Sequence[str | PathLike[str]] = ()) -> dict[str, Path]:
    """The case files in these folders, or else in the shipped corpus, by id: the path without `.axon`."""
    found: dict[str, Path] = {}
    folded: dict[str, Path] = {}
    for folder in folders or [shipped.folder("cases")]:
        paths = sorted(filter(is_program, Path(folder).rglob("*")))
        if not paths:
            raise InputError(f"{folder}: holds no .axon file.", "Check the path.", blocker="no_cases")
        for path in paths:
            case_id = path.relative_to(folder).with_suffix("").as_posix()
            # Ids become file names again, also where letter case is ignored.
            if (other := folded.setdefault(case_id.casefold(), path)) != path:
                raise InputError(f'{path}: has the same id, "{case_id}", as {other}.', "Rename one of them.")
            found[case_id] = path
    return found


def read_cases(
    folders: Sequence[str | PathLike[str]] = (), expression: str = "", edition: int = NEWEST_EDITION
) -> list[Case]:
    """Read the cases in whole folders that a `-k` expression selects, and that an edition has."""
    paths = select(case_files(folders), expression)
    if not folders and edition < NEWEST_EDITION:
        # The shipped files are plainly written, so most later cases can be told without parsing them.
        paths = {case_id: path for case_id, path in paths.items() if _least_edition(read_text(path)) <= edition}
    cases: list[Case] = []
    for case_id, path in paths.items():
        case = read_case(path, case_id)
        if case.edition <= edition:
            cases.append(case if len(cases) < shelf.KEPT_AT_HAND else shelf.shelved_case(case))
    return cases


def _least_edition(text: str) -> int:
    """The one that a shipped case names, or else that of its clause."""
    if named := _EDITION.search(text):
        return int(named[1])
    clause = _CLAUSE.search(text)
    return CLAUSES[clause[1]].edition if clause else FIRST_EDITION


def keywords_of(case_id: str, text: str) -> str:
    """What `-k` looks at in a case file: its id and its clause."""
    clause = _CLAUSE.search(text)
    return f"{case_id} {clause[1] if clause else ''}"


def select(paths: dict[str, Path], expression: str) -> dict[str, Path]:
    """Filter as pytest's `-k` does, on each case's id and clause, without parsing what is left out."""
    if not expression:
        return paths
    matches = matcher(expression)
    kept = {case_id: path for case_id, path in paths.items() if matches(keywords_of(case_id, read_text(path)))}
    if not kept:
        raise InputError(
            f'-k "{expression}" selects no case.',
            "It is matched against ids and clauses.",
            blocker="no_cases",
        )
    return kept


def digest(cases: Iterable[Case]) -> str:
    """One hash for a set of cases with their goldens."""
    total = hashlib.sha256()
    for case in sorted(cases, key=lambda case: case.id):
        data = codec.encode(case)
        data.pop("facts", None)
        total.update(canonical(data).encode() + b"\n")
    return total.hexdigest()


def require_goldens(cases: Iterable[Case]) -> None:
    """Refuse a case that only a golden can judge and that has none: it would pass unseen."""
    for case in cases:
        own = CLAUSES.get(case.clause)
        if own and own.golden_only and not case.needs and not set(own.pins_of(case)) & set(case.golden or ()):
            raise InputError(
                f"{case.id}: has no golden, and {own.id} can judge nothing without one.",
                "Write it with `axon-conformance goldens --update --cases FOLDER`.",
                blocker="golden_missing",
            )
