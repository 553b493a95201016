"""Following `import` between a project's files, since a runtime is deployed one text.

`import a.b.{X}` means the file `a/b.axon` below the folder of the program. As a compiler links them, every module comes
whole and before what imports it, but without its `run` statements.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from conformance.corpus.front_matter import split_case
from conformance.files import read_text
from conformance.language import ParseError, scope, tree
from conformance.language.parser import ParsedSource, parse_source
from conformance.language.rewrite import Rewrite
from conformance.model.errors import suggest
from conformance.model.values import encodable
from conformance.programs.places import Part, SourceMap
from conformance.programs.refusal import Refusal, not_axon

_ROOT_VARIABLE: Final = "AXON_MODULES_ROOT"
"""Names another folder in place of the program's, as it does for axon-lang."""


@dataclass(frozen=True)
class LinkedProgram:
    source: str
    places: SourceMap


@dataclass(frozen=True)
class _Import:
    module: tuple[str, ...]
    names: tuple[str, ...]
    span: range
    line: int


class _Module:
    """One file. Raises `Refusal` and `InputError`."""

    def __init__(self, path: Path) -> None:
        self.path = encodable(str(path))
        self.text = split_case(read_text(path), self.path)
        try:
            self.parsed = parse_source(self.text.source)
        except ParseError as error:
            raise self._placed(not_axon(error)) from None
        self.declarations = self.parsed.program.all(tree.Declaration)
        self.imports = [self._read_import(each) for each in self.declarations if each.construct.keyword == "import"]
        own = [each for each in self.declarations if each.construct.keyword != "import"]
        self.exports = set(map(tree.declared_name, own)) - {""}

    def _placed(self, refusal: Refusal) -> Refusal:
        return SourceMap((Part(self.path, first_line=self.text.source_line),)).placed(refusal)

    def refusal(self, line: int, cause: str, hint: str) -> Refusal:
        return self._placed(Refusal(cause, hint, line=line, blocker="not_compiled"))

    def _read_import(self, declaration: tree.Declaration) -> _Import:
        found = _import_at(self.parsed, self.parsed.span(declaration).start)
        if found is None:
            title = f"import {self.parsed.tokens.bare(self.parsed.span(declaration).start + 1)}"
            cause = f"`{title}` does not name a file of the project and what to take from it."
            raise self.refusal(declaration.line, cause, "Write it as: import folder.file.{Name}")
        return found

    def linkable(self, *, is_entry: bool) -> str:
        """Its text, with every line where it was."""
        # A brace that is never closed would swallow the next file.
        if self.parsed.tokens.unpaired:
            raise self._placed(not_axon(self.parsed.tokens.unpaired))
        rewrite = Rewrite(self.parsed.tokens)
        for each in self.imports:
            rewrite.delete(each.span)
        for declaration in self.declarations:
            if declaration.construct.keyword == "run" and not is_entry:
                rewrite.delete(self.parsed.span(declaration))
        return rewrite.text().removesuffix("\n") + "\n"


def _import_at(parsed: ParsedSource, start: int) -> _Import | None:
    """`import a.b.{X, Y}`, also with no dot before the brace, and perhaps with `@allow_downgrade` after it."""
    tokens = parsed.tokens
    module = []
    index = start + 1
    while tokens.kind(index) in ("name", "keyword"):
        module.append(tokens.value(index))
        index += 1
        if tokens.bare(index) != ".":
            break
        index += 1
    if not module or tokens.bare(index) != "{":
        return None
    stop = tokens.after(index)
    names = tuple(tokens.value(each) for each in range(index + 1, stop - 1) if tokens.bare(each) != ",")
    if (tokens.bare(stop), tokens.bare(stop + 1)) == ("@", "allow_downgrade"):
        stop += 2
    return _Import(tuple(module), names, range(start, stop), tokens.line(start))


class Project:
    """Links programs, and remembers which files turned out to be modules."""

    def __init__(self) -> None:
        self._roots: dict[str, Path] = {}
        """By the real path of each module, the folder below which its importer looked for it."""

    def is_module(self, path: Path) -> bool:
        return os.path.realpath(path) in self._roots

    def link(self, path: Path) -> LinkedProgram:
        """Raises `Refusal` and `InputError`."""
        entry = _Module(path)
        if not entry.imports:
            return LinkedProgram(entry.text.source, SourceMap((Part(entry.path, 1, entry.text.source_line),)))
        # A module's own imports start from the same folder as its importer's.
        root = Path(os.environ.get(_ROOT_VARIABLE) or self._roots.get(os.path.realpath(path), path.parent))
        modules = self._in_linking_order(entry, root)
        texts, parts = [], []
        start = 1
        for module in modules:
            _refuse_unimported(module, modules)
            texts.append(module.linkable(is_entry=module is entry))
            parts.append(Part(module.path, start, module.text.source_line))
            start += texts[-1].count("\n")
        return LinkedProgram("".join(texts), SourceMap(tuple(parts)))

    def _in_linking_order(self, entry: _Module, root: Path) -> list[_Module]:
        """Depth first, with a stack of our own, since a chain of imports may be long."""
        read = {os.path.realpath(entry.path): entry}
        linked: list[_Module] = []
        stack = [(entry, _by_module(entry))]
        while stack:
            importer, imports = stack[-1]
            wanted = next(imports, None)
            if wanted is None:
                linked.append(stack.pop()[0])
                continue
            path = _file_of(wanted, importer, root)
            real_path = os.path.realpath(path)
            if real_path not in read:
                self._roots.setdefault(real_path, root)
                read[real_path] = _Module(path)
                stack.append((read[real_path], _by_module(read[real_path])))
            elif read[real_path] not in linked:
                circle = " -> ".join([*(module.path for module, _ in stack), read[real_path].path])
                raise importer.refusal(wanted.line, f"The imports go in a circle: {circle}.", "Break it.")
            for name in wanted.names:
                if name not in read[real_path].exports:
                    cause = f'{read[real_path].path} declares no "{name}".'
                    raise importer.refusal(wanted.line, cause, suggest(name, read[real_path].exports))
        return linked


def _by_module(importer: _Module) -> Iterator[_Import]:
    return iter(sorted(importer.imports, key=lambda each: each.module))


def _file_of(wanted: _Import, importer: _Module, root: Path) -> Path:
    path = root.joinpath(*wanted.module[:-1], f"{wanted.module[-1]}.axon")
    if not os.path.isfile(path):  # noqa: PTH113 (a name that is too long is no file either)
        cause = f"`import {'.'.join(wanted.module)}` means {encodable(str(path))}, and there is no such file."
        raise importer.refusal(wanted.line, cause, f"Paths start at the program's folder, or at {_ROOT_VARIABLE}.")
    return path


def _refuse_unimported(module: _Module, modules: list[_Module]) -> None:
    """In one text every name is in reach, so the runtime's compiler would not see a missing import."""
    in_reach = module.exports.union(*(each.names for each in module.imports))
    homes = {name: other for other in modules for name in other.exports - in_reach}
    for declaration in module.declarations:
        for node in tree.contents(declaration):
            # Of other names, such as a type's, a compiler asks less.
            if isinstance(node, tree.Use | tree.StoreVerb | tree.Run) and not node.unknown:
                for name in sorted(homes.keys() & _targets(node)):
                    cause = f'"{name}" is declared in {homes[name].path}, and is not imported here.'
                    raise module.refusal(node.line, cause, "Add it to an `import`.")


def _targets(node: tree.Use | tree.StoreVerb | tree.Run) -> set[str]:
    if isinstance(node, tree.Use):
        return {node.tool}
    if isinstance(node, tree.Run):
        return set(scope.mentions(node))
    return {node.store}
