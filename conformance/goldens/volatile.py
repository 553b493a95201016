"""Taking out of a runtime's text what it makes up anew each time: clock readings, ids and addresses."""

import re
from typing import Final

from conformance.model.values import Json

# Each pattern's named group is the part that, if the case holds it too, shows the text to be the case's own.
_VOLATILE: Final = re.compile(
    r"""(?<![\w.])(?:
        (?P<time>\d{4}-\d\d-\d\d)[T\ ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d(?::?\d\d)?)?
      | (?P<clock>(?:1[7-9]|2\d)\d{8}(?:\d{3}){0,3})
      | (?P<id>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})
      | (?P<duration>\d+(?:\.\d+)?\ ?(?:ms|µs))
      | (?P<address>(?:127\.0\.0\.1|localhost):\d+)
    )(?!\w)""",
    re.VERBOSE,
)


def steady(value: Json, given: str) -> Json:
    """The value with a mark such as `<time>` for each volatile part. What stands in `given` is data, and stays."""

    def mark(found: re.Match[str]) -> str:
        kind = found.lastgroup or ""
        return found[0] if found[kind] in given else f"<{kind}>"

    def walk(part: Json) -> Json:
        if isinstance(part, dict):
            return {key: walk(item) for key, item in part.items()}
        if isinstance(part, list | tuple):
            return [walk(item) for item in part]
        return _VOLATILE.sub(mark, part) if isinstance(part, str) else part

    return walk(value)
