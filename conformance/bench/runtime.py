"""The runtime under test with its spies: started, restarted when it is tainted, and always stopped."""

from conformance.adapters import Adapter, Identity, Manifest, Target, Wiring
from conformance.adapters.description import private_texts
from conformance.bench.addresses import passwords_in
from conformance.bench.redaction import Redactor, bare_secrets, secrets_of
from conformance.bench.runtime_log import fit_to_keep
from conformance.bench.spies import Spies
from conformance.model.case import Case

MODEL_KEY = "spy-model-key"


class Runtime:
    def __init__(self, adapter: Adapter, identity: Identity, manifest: Manifest, target: Target) -> None:
        self.adapter, self.identity = adapter, identity
        self._limit, self._target = manifest.limits.requests, target
        self._deploy_resets = manifest.deploy_resets
        self._spies: Spies | None = None
        self._wiring: Wiring | None = None
        self._shapes: dict[str, object] = {}
        self._requests = 0
        self.redactor = Redactor(secrets_of(target))
        self._not_for_the_log = private_texts(manifest) | bare_secrets(target)
        self.deaths = 0
        """How many cases in a row it has failed to answer."""

    @property
    def spies(self) -> Spies:
        if self._spies is None:
            self._spies = Spies(self._target.spy_host, self.identity.model_port, self.identity.tools_port)
        return self._spies

    def reshaped(self, case: Case) -> bool:
        """Whether the runtime may have cached other columns for one of the case's tables."""
        return any(self._shapes.get(name, shape) != shape for name, shape in _shapes(case).items())

    def prepare(self, case: Case, dsn: str, *, fresh: bool) -> None:
        """Have a runtime running that is fit for the case, and with `fresh` one that no run has left anything on."""
        spies = self.spies
        wiring = Wiring(spies.model_url, spies.tools_url, spies.proxy_url, dsn, "" if case.keyless else MODEL_KEY)
        remembers = self.reshaped(case) or (fresh and self._requests > 0)
        is_about_a_new_server = case.fresh and bool(case.requests)
        if self._deploy_resets and not is_about_a_new_server:
            remembers = False
        tainted = remembers or self._requests >= self._limit
        if wiring != self._wiring or (tainted and self.identity.restartable) or not self.adapter.alive():
            self._restart(wiring)
        self._shapes |= _shapes(case)

    def _restart(self, wiring: Wiring) -> None:
        self.stop()
        places = {
            wiring.dsn: "<dsn>",
            wiring.model_url: "<model>",
            wiring.tools_url: "<tools>",
            wiring.proxy_url: "<proxy>",
        }
        self.redactor = Redactor(secrets_of(self._target) | places)
        self._not_for_the_log |= dict.fromkeys(passwords_in(wiring.dsn), "<password>") | places
        self.adapter.start(wiring)
        self._wiring = wiring

    def log(self) -> str:
        """What the runtime or its adapter has printed since the last call."""
        printed = self.adapter.log()
        return fit_to_keep(printed, self._not_for_the_log) if printed.strip() else ""

    def count_request(self) -> None:
        self._requests += 1

    def stop(self) -> None:
        """Stop the runtime. The next case starts another."""
        self.adapter.stop()
        self._wiring, self._requests = None, 0
        if self.identity.restartable:
            self._shapes = {}

    def close(self) -> None:
        self.stop()
        if self._spies:
            self._spies.close()
            self._spies = None


def _shapes(case: Case) -> dict[str, object]:
    shapes: dict[str, object] = {name: table.columns for name, table in case.tables.items()}
    return shapes | {"": case.sql} if case.sql else shapes
