"""Taking out of what we record the secrets, and the addresses that change from run to run."""

import re
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from conformance.adapters import Target
from conformance.model import codec
from conformance.model.values import Json, encodable

T = TypeVar("T")

_VOLATILE = {
    "<time>": re.compile(r"\b[12]\d{12}\b|\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?"),
    "<id>": re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"),
}


def steady(diagnostic: str) -> str:
    """A diagnostic without its clock readings and trace ids, which differ on every run."""
    for name, pattern in _VOLATILE.items():
        diagnostic = pattern.sub(name, diagnostic)
    return diagnostic


def secrets_of(target: Target) -> dict[str, str]:
    # A short token may be a common word, and hiding that in what was observed would change verdicts.
    token = target.auth_token or ""
    found = {token: "<token>"} if len(token) > 8 else {f"Bearer {token}": "Bearer <token>"} if token else {}
    for url in (target.database_url, target.url):
        parts = urlsplit(url or "")
        for password in (parts.password or "", *re.findall(r"(?:^|&)password=([^&]*)", parts.query)):
            # A short password may be a common word, so it is hidden only where it stands as one.
            for spelling in (password, unquote(password)) if password else ():
                found |= {f":{spelling}@": ":<password>@", f"password={spelling}": "password=<password>"}
                if len(spelling) > 8:
                    found[spelling] = "<password>"
    return found


class Redactor:
    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = {text: name for text, name in names.items() if text}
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
        shown = repr(record)
        if "\\ud" not in shown and not any(repr(text)[1:-1] in shown for text in self._names):
            return record
        data = codec.adapter(type(record)).dump_python(record, exclude_defaults=True)  # type: ignore[arg-type]
        return codec.decode(type(record), self._json(data))
