"""Why a program is not run."""

import re
from typing import Final

_PASSWORD: Final = re.compile(r"(://[^\s:/@\"]*:)[^\s\"]+(?=@)|(\bpassword=)[^\s&\"]+")


def without_passwords(text: str) -> str:
    return _PASSWORD.sub(lambda found: f"{found[1] or found[2]}hidden", text)


class Refusal(Exception):
    """It names the construct and never quotes an address, which may hold a secret."""

    def __init__(self, cause: str, hint: str, *, line: int = 0, blocker: str = "not_redirectable") -> None:
        super().__init__(without_passwords(f"{cause} {hint}".strip()))
        self.line, self.blocker = line, blocker
