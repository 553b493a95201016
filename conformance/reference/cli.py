"""`axon-reference`: the commands of `axon` that the suite uses, with the same output and exit codes."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from conformance import __version__

if TYPE_CHECKING:
    from conformance.language import Program
    from conformance.reference.checker import Diagnostic
    from conformance.reference.parts import Parts


class _Stop(Exception):
    def __init__(self, code: int, *lines: str) -> None:
        self.code = code
        self.lines = lines


def main(argv: Sequence[str] | None = None, parts: Parts | None = None) -> int:
    options = _parser().parse_args(argv)
    try:
        if options.command == "version":
            print(f"axon-reference {__version__}")
        else:
            {"serve": _serve, "check": _check, "compile": _compile}[options.command](options, parts)
    except _Stop as stop:
        print(*map(_printable, stop.lines), sep="\n", file=sys.stderr)
        return stop.code
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("axon-reference", description="The reference AXON runtime.")
    parser.add_argument("--version", action="version", version=f"axon-reference {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("version", help="print the version")
    serve = commands.add_parser("serve", help="serve the HTTP API")
    serve.add_argument("--host", default="127.0.0.1")
    serve.add_argument("--port", type=int, default=8420, help="0 takes any free port")
    serve.add_argument("--auth-token", help="demand this bearer token")
    check = commands.add_parser("check", help="report a program's errors and warnings")
    check.add_argument("file", type=Path)
    check.add_argument("--no-color", action="store_true", help="accepted; the output is never coloured")
    check.add_argument("--strict", action="store_true", help="treat warnings as errors")
    build = commands.add_parser("compile", help="describe a program as JSON")
    build.add_argument("file", type=Path)
    build.add_argument("-b", "--backend", default="ollama")
    build.add_argument("-o", "--output", type=Path, help="default: FILE with the suffix .ir.json")
    build.add_argument("--stdout", action="store_true", help="print it instead of writing a file")
    return parser


def _serve(options: argparse.Namespace, parts: Parts | None) -> None:
    from conformance.reference.parts import Parts
    from conformance.reference.server import Server

    parts = parts or Parts()
    try:
        server = Server((options.host, options.port), parts.service(parts, os.environ), options.auth_token)
    except (OSError, OverflowError) as error:
        raise _Stop(2, f"X Cannot listen on {options.host}:{options.port}: {error}") from None
    print(f"listening on http://{options.host}:{server.server_address[1]}", flush=True)
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()


def _load(path: Path, parts: Parts | None) -> tuple[Program, list[Diagnostic], int]:
    """The program, its warnings and its number of tokens."""
    from conformance.language import ParseError, tokens
    from conformance.reference.checker import Checker, parse_fragment

    try:
        source = path.read_bytes().decode()
        program = parse_fragment(source)
    except FileNotFoundError:
        raise _Stop(2, f"X File not found: {path}") from None
    except (OSError, UnicodeDecodeError) as error:
        raise _Stop(2, f"X Cannot read {path}: {error}") from None
    except ParseError as error:
        raise _Stop(1, f"X {path.name}:{error.line}:{error.column}  Parse error: {error.message}") from None
    found = (parts.checker if parts else Checker)(program).check()
    if errors := sum(not each.warning for each in found):
        lines = (_line("warning" if each.warning else "error", each) for each in found)
        raise _Stop(1, f"X {path.name}  {errors} error(s)", *lines)
    return program, found, len(tokens(source))


def _line(level: str, diagnostic: Diagnostic) -> str:
    return f"  {level} [line {diagnostic.line}]: {diagnostic.message}"


def _printable(line: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


def _check(options: argparse.Namespace, parts: Parts | None) -> None:
    program, warnings, tokens = _load(options.file, parts)
    name = options.file.name
    count = f"{len(warnings)} warning(s)"
    if warnings and options.strict:
        as_errors = [_line("error", warning) for warning in warnings]
        raise _Stop(1, f"X {name}  0 errors, {count} (--strict)", *as_errors)
    summary = f"{name}  {tokens} tokens · {len(program.declarations)} declarations · 0 errors"
    print(_printable(f"⚠ {summary} · {count}" if warnings else f"✓ {summary}"))
    for warning in warnings:
        print(_printable(_line("warning", warning)))


def _compile(options: argparse.Namespace, parts: Parts | None) -> None:
    from conformance.reference.description import describe

    meta = {"axon_version": __version__, "backend": options.backend, "source": str(options.file)}
    program, _, _ = _load(options.file, parts)
    text = json.dumps({"_meta": meta, **describe(program)}, indent=2)
    if options.stdout:
        print(text)
        return
    target = options.output or options.file.with_suffix(".ir.json")
    try:
        target.write_text(text + "\n")
    except OSError as error:
        raise _Stop(2, f"X Cannot write {target}: {error}") from None
    print(_printable(f"✓ Compiled to {target}"))
