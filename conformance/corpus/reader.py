"""Case files to cases."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

from conformance import shipped
from conformance.clauses import CLAUSES
from conformance.corpus.expression import matcher
from conformance.corpus.facts import facts_of
from conformance.corpus.schema import FrontMatter
from conformance.files import line_of, parse_toml, read_text
from conformance.goldens.store import parse_golden, read_golden
from conformance.language import ParseError, parse, tree
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.errors import InputError, suggest
from conformance.model.values import canonical

OPEN: Final = "/*---"
CLOSE: Final = "---*/"
_CLOSING = re.compile(rf"^[ \t]*{re.escape(CLOSE)}[ \t]*(?:\n|\Z)", re.MULTILINE)
_CLAUSE = re.compile(r"""^[ \t]*["']?clause["']?[ \t]*=[ \t]*["']+([\w.]+)""", re.MULTILINE)


def has_front_matter(text: str) -> bool:
    return text.lstrip().startswith(OPEN)


def _split(text: str, place: str) -> tuple[str, int, str]:
    """The front matter, the number of its first line, and the program."""
    if not has_front_matter(text):
        if late := re.search(rf"^[ \t]*{re.escape(OPEN)}[ \t]*$", text, re.MULTILINE):
            line = text.count("\n", 0, late.start()) + 1
            raise InputError(f"{place}:{line}: the front matter is not at the top.", "Move it above all other text.")
        return "", 1, text
    start = text.index(OPEN) + len(OPEN)
    first = text.count("\n", 0, start) + 1
    closing = _CLOSING.search(text, start)
    if not closing:
        raise InputError(f"{place}:{first}: the front matter is never closed.", f"End it with a line {CLOSE}")
    return text[start : closing.start()], first, text[closing.end() :]


def parse_case(text: str, case_id: str, place: str | None = None) -> Case:
    """Read the text of a case file. `place` is what errors call it."""
    place = place or case_id
    toml, first, source = _split(text, place)
    front = parse_toml(FrontMatter, toml, place, first)

    def wrong(keys: Sequence[str | int], cause: str, hint: str) -> InputError:
        return InputError(f"{place}:{first + line_of(toml, keys) - 1}: {cause}", hint)

    data = front.model_dump(exclude_defaults=True, exclude={"format", "facts", "golden"})
    case = codec.decode(Case, {**data, "id": case_id, "source": source})
    own = CLAUSES.get(case.clause)
    if bool(case.compile) != bool(own and own.compiler):
        raise wrong(
            ["compile" if case.compile else "clause"],
            "[compile] and the compile clauses go together.",
            "Give both or neither.",
        )
    flows = _flow_names(source, place, text.count("\n", 0, len(text) - len(source)))
    if case.flow and case.flow not in flows:
        raise wrong(["flow"], f'the program has no flow "{case.flow}".', suggest(case.flow, flows))
    if not case.flow and len(flows) != 1:
        cause = f"has {len(flows)} flows" if flows else "has no flow"
        raise InputError(f"{place}: the program {cause}.", 'Name one with flow = "...".' if flows else "Add one.")
    flow = case.flow or flows[0]
    facts = facts_of(source, flow)
    if front.facts and not facts.parsed:
        cognitive = facts.cognitive if front.facts.cognitive is None else front.facts.cognitive
        facts = replace(facts, cognitive=cognitive, returns=facts.returns or front.facts.returns)
    slugs = [tool.slug for tool in facts.tools.values()]
    for index, script in enumerate(case.tools):
        if facts.parsed and script.tool and script.tool not in slugs:
            raise wrong(
                ["tools", index, "tool"],
                f'no tool has the slug "{script.tool}".',
                suggest(script.tool, slugs),
            )
    if case.twin and case.twin.replace and source.count(case.twin.replace[0]) != 1:
        raise wrong(
            ["twin", "replace"],
            "the text to replace must stand exactly once in the program.",
            "Quote more of it.",
        )
    for table, rows in (case.twin.rows if case.twin else {}).items():
        if table not in case.tables or any(set(row) - set(case.tables[table].columns) for row in rows):
            raise wrong(
                ["twin", "rows"],
                f'the twin\'s rows do not fit a table "{table}".',
                "Declare it under [tables].",
            )
    golden = (
        None if front.golden is None else parse_golden(front.golden, f"{place}:{first + line_of(toml, ['golden']) - 1}")
    )
    needs = (*case.needs, own.capability) if own and own.capability and own.capability not in case.needs else case.needs
    return replace(case, flow=flow, facts=facts, golden=golden, needs=needs)


def _flow_names(source: str, place: str, offset: int) -> list[str]:
    """Also of flows that we cannot read, since a case may be about a program that does not compile."""
    try:
        program = parse(source)
    except ParseError as error:
        raise InputError(f"{place}:{offset + error.line}: {error.message.rstrip('.')}.") from None
    flows = (found for found in program.all(tree.Declaration) if found.construct.keyword == "flow")
    return list(dict.fromkeys(filter(None, map(tree.declared_name, flows))))


def read_case(path: Path, case_id: str | None = None, *, goldens: bool = True) -> Case:
    """Read a case file, with the golden that lies beside it unless it holds its own."""
    case = parse_case(read_text(path), case_id or path.stem, str(path))
    return replace(case, golden=read_golden(path)) if goldens and case.golden is None else case


def case_files(folders: Sequence[Path] = ()) -> dict[str, Path]:
    """The case files in these folders, or else in the shipped corpus, by id: the path without `.axon`."""
    found: dict[str, Path] = {}
    folded: dict[str, Path] = {}
    for folder in folders or [shipped.folder("cases")]:
        paths = sorted(path for path in folder.rglob("*.axon") if not path.name.startswith("."))
        if not paths:
            raise InputError(f"{folder}: holds no .axon file.", "Check the path.", blocker="no_cases")
        for path in paths:
            case_id = path.relative_to(folder).with_suffix("").as_posix()
            # Ids become file names again, also where letter case is ignored.
            if (other := folded.setdefault(case_id.casefold(), path)) != path:
                raise InputError(f'{path}: has the same id, "{case_id}", as {other}.', "Rename one of them.")
            found[case_id] = path
    return found


def read_cases(folders: Sequence[Path] = (), expression: str = "") -> list[Case]:
    """Read the cases in whole folders that a `-k` expression selects."""
    return [read_case(path, case_id) for case_id, path in select(case_files(folders), expression).items()]


def select(paths: dict[str, Path], expression: str) -> dict[str, Path]:
    """Filter as pytest's `-k` does, on each case's id and clause, without parsing what is left out."""
    if not expression:
        return paths
    matches = matcher(expression)

    def chosen(case_id: str, path: Path) -> bool:
        clause = _CLAUSE.search(read_text(path))
        return matches(f"{case_id} {clause[1] if clause else ''}")

    if not (kept := {case_id: path for case_id, path in paths.items() if chosen(case_id, path)}):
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
