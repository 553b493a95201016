"""The environment that a server at `--url` has to be started with, since we cannot start it ourselves."""

import shlex
from typing import TYPE_CHECKING

from conformance.cli.ui import Ui

if TYPE_CHECKING:
    from conformance.adapters import Target


def server_environment(target: "Target") -> dict[str, str]:
    """Without passwords. It asks the server nothing.

    Empty without `--url`, and for an adapter of someone else's, which chooses its own ports.
    """
    if not target.url:
        return {}
    from conformance.adapters import Wiring
    from conformance.adapters.executable import environment
    from conformance.adapters.http import URL_MODEL_PORT, URL_TOOLS_PORT
    from conformance.adapters.manifest import load_manifest
    from conformance.bench.addresses import TEMPORARY, database_at, without_passwords
    from conformance.bench.runtime import MODEL_KEY
    from conformance.bench.stores import fixed_name

    manifest = load_manifest(target.runner)
    if manifest.adapter != "http":
        return {}
    dsn = ""
    if target.database_url and target.database_url != TEMPORARY:
        dsn = without_passwords(database_at(target.database_url, fixed_name(target.url)))
    wiring = Wiring(
        model_url=f"http://{target.spy_host}:{URL_MODEL_PORT}",
        tools_url=f"http://{target.spy_host}:{URL_TOOLS_PORT}",
        proxy_url="",
        dsn=dsn,
        model_key=MODEL_KEY,
    )
    # How the server is started is its owner's affair, so the runner's command asks for nothing here.
    needed = environment(manifest.model_copy(update={"command": []}), wiring)
    # The proxy trap has no fixed port, so such a server goes without it.
    return {name: value for name, value in needed.items() if not name.lower().endswith("_proxy")}


def announce_environment(ui: Ui, target: "Target") -> dict[str, str]:
    """Print `server_environment` on standard error, as a shell takes it, and return it."""
    needed = server_environment(target)
    if needed:
        ui.note("The server at --url has to run with this environment, and with no model key of yours:")
        for name, value in needed.items():
            ui.note(f"  {name}={shlex.quote(value)}")
        if "DSN" not in needed:
            ui.note("For the store cases, give --database-url: a PostgreSQL server that both sides can reach.")
    return needed
