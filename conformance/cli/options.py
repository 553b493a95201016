"""The options that several commands share."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from conformance.bench.addresses import TEMPORARY, check_server_url, database_settings, without_passwords
from conformance.model.errors import InputError
from conformance.model.modes import CORE_MODES, MODES, in_order

if TYPE_CHECKING:
    from conformance.adapters import Target

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
PATH = click.Path(exists=True, path_type=Path)

_RUNTIME = (
    click.option(
        "--runner",
        default="reference",
        show_default=True,
        metavar="NAME|PATH",
        help="A built-in runner (reference, axon-lang), or the path of a runner.toml.",
    ),
    click.option("--binary", metavar="PATH", help="The runtime's executable, in place of the runner's command."),
    click.option("--url", metavar="URL", help="A server that is already running, in place of one that we start."),
    click.option(
        "--auth-token",
        metavar="TOKEN",
        envvar="AXON_AUTH_TOKEN",
        show_envvar=True,
        help="The bearer token of the server at --url.",
    ),
    click.option(
        "--spy-host",
        default="127.0.0.1",
        show_default=True,
        metavar="ADDRESS",
        help="The address of this machine on which the spies listen, for a server in a container.",
    ),
    click.option(
        "--database-url",
        metavar="DSN",
        envvar="AXON_DATABASE_URL",
        show_envvar=True,
        help="A PostgreSQL server on which to make a database of our own, or `temporary` for a cluster of our own.",
    ),
    click.option(
        "--mode",
        "modes",
        multiple=True,
        type=click.Choice([*MODES, "all"]),
        help="A mode to run in; repeat it for more. Default: json and sse. `all` is every mode of the runner.",
    ),
)


def runtime_options(function: F) -> F:
    """Add the options that choose a runtime, and pass them on as one `target`."""

    @functools.wraps(function)
    def with_target(*arguments: Any, **options: Any) -> Any:
        names = ("runner", "binary", "url", "auth_token", "spy_host", "database_url", "modes")
        return function(*arguments, target=_target(**{name: options.pop(name) for name in names}), **options)

    decorated: Any = with_target
    for option in reversed(_RUNTIME):
        decorated = option(decorated)
    return decorated  # type: ignore[no-any-return]


def _target(modes: tuple[str, ...], **options: Any) -> "Target":
    from conformance.adapters import Target
    from conformance.adapters.digests import begin_digest
    from conformance.adapters.manifest import load_manifest

    if options["url"] is not None:
        check_server_url(options["url"], "--url")
    if options["database_url"] not in (None, TEMPORARY):
        database_settings(options["database_url"])
    if not re.fullmatch(r"[!-~]*", options["auth_token"] or ""):
        raise InputError("--auth-token holds a space or a character outside ASCII.", "Give the token alone.")
    manifest = load_manifest(options["runner"])
    declared = manifest.modes
    if options["url"]:
        declared = [mode for mode in declared if MODES[mode].served]
    chosen = set(modes or CORE_MODES)
    if "all" in chosen:
        chosen.update(CORE_MODES, declared)
    target = Target(modes=in_order(chosen), **options)
    begin_digest(manifest, target)
    return target


def runtime_flags(target: "Target") -> tuple[str, ...]:
    """The options that choose this runtime again. Secrets are left to their environment variables."""
    flags = []
    if target.runner != "reference":
        flags += ["--runner", target.runner]
    if target.binary:
        flags += ["--binary", target.binary]
    if target.url:
        flags += ["--url", re.sub(r"//[^/]*@", "//", without_passwords(target.url))]
    if target.spy_host != "127.0.0.1":
        flags += ["--spy-host", target.spy_host]
    if target.database_url and not target.url:
        flags += ["--database-url", TEMPORARY]
    return tuple(flags)


def mode_flags(target: "Target") -> tuple[str, ...]:
    if target.modes == CORE_MODES:
        return ()
    return tuple(word for mode in target.modes for word in ("--mode", mode))


class Shard(click.ParamType[tuple[int, int]]):
    name = "I/N"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[int, int]:
        found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", str(value))
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            self.fail("write it as I/N, with I from 1 to N, such as 2/4.", param, ctx)
        return int(found[1]), int(found[2])


keyword = click.option(
    "-k",
    "expression",
    default="",
    metavar="EXPR",
    help="Only the cases whose id or clause matches, as with pytest's -k.",
)
cases = click.option(
    "--cases",
    "folders",
    multiple=True,
    type=FOLDER,
    help="A folder of cases, in place of the shipped corpus; repeat it for more.",
)
workers = click.option(
    "-n",
    "--workers",
    type=click.IntRange(1, 256),
    help="How many local workers to use. Default: by the cores and the work.",
)
remotes = click.option(
    "--tx",
    "remotes",
    multiple=True,
    metavar="SPEC",
    help="A remote worker, as pytest-xdist takes it, in place of local ones; repeat it for more.",
)
baseline = click.option(
    "--baseline", type=FILE, help="A file of known failures. Exit 1 only if the run differs from it."
)
out = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where to write the run. Default: out/COMMAND.",
)
dry_run = click.option("--dry-run", is_flag=True, help="Check the set-up and the cases, but run none.")
