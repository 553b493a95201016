"""An endpoint that a case declares for itself, the request that it is sent, and what HTTP shows of the answer."""

import re
from dataclasses import dataclass, field


@dataclass(frozen=True)
class HttpRequest:
    """How the client sends the case's arguments. Those that the path or `query` do not take make the body."""

    method: str = ""
    """Empty for the endpoint's own."""
    query: tuple[str, ...] = ()
    """The names of the arguments that go into the query string."""
    headers: dict[str, str] = field(default_factory=dict)
    """One that is empty is left out, even if it is usually sent."""
    grants: tuple[str, ...] = ()
    """The capabilities in the client's bearer token. With none, it has no token."""
    then_replay: bool = False
    """Whether the client asks afterwards for the runtime's record of the request."""


@dataclass(frozen=True)
class Endpoint:
    """The adapter declares it once for each transport."""

    method: str = "POST"
    path: str = ""
    """What follows the adapter's own prefix. `{name}` stands for that argument."""
    fields: str = ""
    """Further fields, as AXON text."""
    request: HttpRequest = field(default_factory=HttpRequest)

    @property
    def sent_method(self) -> str:
        return self.request.method or self.method

    @property
    def arguments_in_the_url(self) -> tuple[str, ...]:
        return (*re.findall(r"\{(\w+)\}", self.path), *self.request.query)

    def header(self, name: str) -> str | None:
        """One of the request's own headers, by its name in lower case."""
        return next((value for key, value in self.request.headers.items() if key.lower() == name), None)


@dataclass(frozen=True)
class Exchange:
    """What HTTP showed of a request to a case's own endpoint."""

    status: int
    headers: dict[str, str] = field(default_factory=dict)
    """`accept-query` and those that start with `access-control-`, by their names in lower case."""
    preflight: dict[str, str] | None = None
    """The same of the answer to the OPTIONS request that a browser sends first. None if there was no `Origin`."""
    recorded: bool | None = None
    """Whether the runtime then had a record of the request to replay. None if it was not asked."""
