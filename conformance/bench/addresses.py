"""The addresses that a user gives us, which may hold a password.

No message here repeats an address, nor what a library says of one, since that may quote a part of the password.
The libraries are imported late, because most commands are given no address.
"""

import re
from typing import Final
from urllib.parse import quote, urlencode

from conformance.model.errors import InputError

TEMPORARY: Final = "temporary"
"""As `--database-url`: a PostgreSQL cluster of our own, whatever the runner's default is."""

_SCHEME: Final = re.compile(r"postgres(?:ql)?://")
_PASSWORD_OF_USER: Final = re.compile(r"(//[^:/@]*:)(.*)(?=@)", re.DOTALL)
_PASSWORD_IN_QUERY: Final = re.compile(r"([?&]\w*(?:password|secret|token)=)([^&]*)")


def check_server_url(url: str, option: str) -> None:
    import httpx

    try:
        parsed = httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        raise _invalid(option, "http") from None
    has_a_port = parsed.port is None or 0 < parsed.port < 65536
    # In http://me:12/x@host, a password with a slash would make "me" the host.
    password_runs_on = re.match(r"\w+://[^/?#]*:[^/?#]*[/?#].*@", url, re.DOTALL)
    if parsed.scheme not in ("http", "https") or not parsed.raw_host or not has_a_port or password_runs_on:
        raise _invalid(option, "http")


def database_settings(url: str, option: str = "--database-url") -> dict[str, str]:
    """A PostgreSQL URL as libpq reads it. Raises `InputError` if it cannot, or would misread a password."""
    import psycopg
    from psycopg.conninfo import conninfo_to_dict

    scheme = _SCHEME.match(url)
    if not scheme or _password_runs_on(url[scheme.end() :]):
        raise _invalid(option, "postgresql")
    try:
        settings = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):
        raise _invalid(option, "postgresql") from None
    if not re.fullmatch(r"[0-9,]*", settings.get("port", "")):
        raise _invalid(option, "postgresql")
    return settings


def _password_runs_on(after_scheme: str) -> bool:
    """libpq ends a password at the first @, and sees none after a slash. The rest would be a host's name."""
    found = re.match(r"[^/@]*@", after_scheme)
    credentials = found[0] if found else ""
    hosts_and_database, _, _ = after_scheme.removeprefix(credentials).partition("?")
    return "@" in hosts_and_database or bool(re.search(r"\?\w+=", credentials))


def _invalid(option: str, scheme: str) -> InputError:
    return InputError(
        f"{option} is not a valid address.",
        f"Write it as {scheme}://HOST:PORT. In a password, write % as %25, @ as %40, / as %2F, ? as %3F, "
        "# as %23, & as %26 and a space as %20.",
    )


def database_at(url: str, name: str) -> str:
    """The address of another database on the same server. It is a URL again, since a runtime takes no other form."""
    settings = database_settings(url)
    settings.pop("dbname", None)
    authority = ""
    # Other parsers than libpq's take no user or port without a host, so those then stay in the query.
    if "host" in settings:
        authority = _pop_credentials(settings) + _pop_hosts(settings)
    scheme, _, _ = url.partition(":")
    query = urlencode(settings, quote_via=quote)
    return f"{scheme}://{authority}/{name}?{query}".removesuffix("?")


def _pop_credentials(settings: dict[str, str]) -> str:
    if "user" not in settings:
        return ""
    given = [settings.pop(key) for key in ("user", "password") if key in settings]
    return ":".join(quote(part, safe="") for part in given) + "@"


def _pop_hosts(settings: dict[str, str]) -> str:
    """One port alone serves every host."""
    hosts = settings.pop("host").split(",")
    ports = settings.pop("port", "").split(",")
    if len(ports) == 1:
        ports *= len(hosts)
    written = []
    for host, port in zip(hosts, ports, strict=False):
        is_ipv6 = ":" in host and not host.startswith("/")
        name = f"[{quote(host, safe=':')}]" if is_ipv6 else quote(host, safe="")
        written.append(f"{name}:{port}" if port else name)
    return ",".join(written)


def passwords_in(url: str) -> list[str]:
    """As they are written. The address need not be valid."""
    found = [*_PASSWORD_IN_QUERY.findall(url), *_PASSWORD_OF_USER.findall(_PASSWORD_IN_QUERY.sub("", url))]
    return [password for _, password in found if password]


def without_passwords(url: str) -> str:
    masked = _PASSWORD_IN_QUERY.sub(r"\1<password>", url)
    return _PASSWORD_OF_USER.sub(r"\1<password>", masked)
