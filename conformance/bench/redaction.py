"""Taking out of what we record the secrets, and the addresses that change from run to run."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import TypeVar
from urllib.parse import quote, quote_plus, unquote

from conformance.adapters import Target
from conformance.bench.addresses import passwords_in
from conformance.model import codec
from conformance.model.values import Json, encodable

T = TypeVar("T")

_VOLATILE = {
    "<time>": re.compile(r"\b[12]\d{12}\b|\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?"),
    "<id>": re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"),
    # Rust's Tokio numbers its tasks, and names the one that has panicked.
    "<task>": re.compile(r"(?<=\btask )\d+(?= panicked)"),
}


def steady(diagnostic: str) -> str:
    """A diagnostic without its clock readings and trace ids, which differ on every run."""
    for name, pattern in _VOLATILE.items():
        diagnostic = pattern.sub(name, diagnostic)
    return diagnostic


def secrets_of(target: Target) -> dict[str, str]:
    """Each text to hide, with what to show in its place."""
    found: dict[str, str] = {}
    if target.auth_token:
        found |= _hiding(target.auth_token, "<token>", ["Bearer {}"])
    for password in _passwords(target):
        found |= _hiding(password, "<password>", [":{}@", "password={}", "password='{}'"])
    return found


def bare_secrets(target: Target) -> dict[str, str]:
    """As `secrets_of`, for a text that no clause reads. There even a short secret is hidden wherever it stands."""
    found = {target.auth_token or "": "<token>"}
    return found | dict.fromkeys(_passwords(target), "<password>")


def _passwords(target: Target) -> Iterator[str]:
    """Those in the target's addresses, in each of their spellings."""
    for url in (target.database_url, target.url):
        for password in passwords_in(url or ""):
            yield from _spellings(password)


def _hiding(secret: str, name: str, settings: list[str]) -> dict[str, str]:
    """A short secret may be a common word or number, and hiding that in what was observed would change verdicts.

    So it is hidden only in the settings where it stands as a secret.
    """
    common = len(secret) < 6 or (len(secret) <= 8 and (secret.isalpha() or secret.isdigit()))
    if not common:
        return {secret: name}
    return {setting.format(secret): setting.format(name) for setting in settings}


def _spellings(written: str) -> set[str]:
    """The ways in which a library may echo a password: decoded, encoded anew, or escaped as a string."""
    password = encodable(unquote(written))
    encoded = quote(password, safe="")
    return {
        written,
        password,
        encoded,
        re.sub("%..", lambda escape: escape[0].lower(), encoded),
        quote_plus(password),
        json.dumps(password)[1:-1],
        json.dumps(password, ensure_ascii=False)[1:-1],
        repr(password)[1:-1],
    }


class Redactor:
    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = {text: name for text, name in names.items() if text}
        # Without backslashes, since a repr escapes a quote only in a string that holds both kinds.
        self._texts_in_repr = [repr(text)[1:-1].replace("\\", "") for text in self._names]
        longest_first = sorted(self._names, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def text(self, text: str) -> str:
        return encodable(self._pattern.sub(lambda found: self._names[found[0]], text))

    def _json(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self.text(key): self._json(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._json(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def record(self, record: T) -> T:
        """The same dataclass, with nothing in it that must not be kept or cannot be encoded."""
        # Most records hold neither, and looking at the repr is far quicker than taking one apart.
        shown = repr(record)
        unescaped = shown.replace("\\", "")
        if "\\ud" not in shown and not any(text in unescaped for text in self._texts_in_repr):
            return record
        data = codec.adapter(type(record)).dump_python(record, exclude_defaults=True)  # type: ignore[arg-type]
        return codec.decode(type(record), self._json(data))
