"""Putting together the arguments of tool calls, which a stream may send in pieces."""

from dataclasses import dataclass

from conformance.model.values import Json, canonical, loads


@dataclass
class _Call:
    identifier: Json
    arguments: str = ""

    def awaits_more(self) -> bool:
        """Whether its arguments are still to come, or are an object that has not been closed."""
        text = self.arguments.strip()
        if not text.startswith("{"):
            return not text
        return not (text.endswith("}") and _is_json(text))


class ToolRequests:
    """Pieces of several calls may alternate, so each comes with the `slot` that its dialect gives it.

    A piece goes on with its slot's latest call, unless that call is whole or has another identifier.
    """

    def __init__(self) -> None:
        self._calls: list[_Call] = []
        self._latest: dict[str, _Call] = {}

    def add(self, slot: Json, identifier: Json, piece: Json) -> None:
        key = canonical(slot)
        call = self._latest.get(key)
        if call is None or not call.awaits_more() or (identifier and identifier != call.identifier):
            call = self._latest[key] = _Call(identifier)
            self._calls.append(call)
        if piece:
            call.arguments += piece if isinstance(piece, str) else canonical(piece)

    def arguments(self) -> tuple[str, ...]:
        return tuple(call.arguments for call in self._calls if call.arguments.strip())


def _is_json(text: str) -> bool:
    try:
        loads(text)
    except ValueError:
        return False
    return True
