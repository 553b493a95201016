"""Finding a step's ask in a model request. No page says where it stands.

Most runtimes send it as the last user turn, and then that turn is the ask, with whatever wraps it.
Others put it in the system prompt, in a string of a JSON object, before a turn with the `given`
value, or after a transcript of the earlier steps. We know the literal words of each ask in the
program, so we look for them: in the user turns since the model last answered, from the last one
back, and then in the system prompt. A text that holds them is narrowed to the part that does.
If none does, the last user turn stands for the ask.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final

from conformance.bench.model_wire import ModelRequest, Turn
from conformance.model.facts import Facts
from conformance.model.observation import Call

Words = tuple[str, ...]
"""The literal words of one ask, in their order."""

_JSON_FIELD: Final = re.compile(r'"[\w-]+"\s*:\s*("(?:[^"\\]|\\.)*")')


@dataclass(frozen=True)
class Ask:
    text: str
    turn: int | None = None
    """The number of the turn that holds it; None if no turn does."""
    surroundings: str = ""
    """Where `text` is a few lines of a longer text, that text."""


def find_ask(request: ModelRequest, facts: Facts, earlier: Sequence[Call]) -> Ask:
    """`earlier` are the model calls that this run has made before."""
    asks = [site.fragments for site in facts.sites if site.kind == "model" and site.fragments]
    # An ask with no literal word may be any text, so a search could only mislead.
    if not asks or any(site.has_wordless_ask for site in facts.sites):
        return _last_user_turn(request)
    for number in _latest_user_turns(request.turns):
        text = _narrowed(request.turns[number].text, asks, earlier)
        if _holds_an_ask(text, asks):
            return Ask(text, number)
    # A runtime that has put one ask in a user turn puts them all there, and this call is no step's.
    if all(call.surroundings or not _holds_an_ask(call.body, asks) for call in earlier):
        system = _narrowed(request.system, asks, earlier)
        if lines := _lines_with_an_ask(system, asks):
            return Ask(lines, surroundings=system)
    return _last_user_turn(request)


def _last_user_turn(request: ModelRequest) -> Ask:
    ask = Ask("")
    for number, turn in enumerate(request.turns):
        if turn.role == "user":
            ask = replace(ask, text=turn.text, turn=number)
    return ask


def _latest_user_turns(turns: Sequence[Turn]) -> list[int]:
    """The user turns since the model's last answer, the last one first. To ask for a tool is no answer."""
    numbers = []
    for number in reversed(range(len(turns))):
        if turns[number].role == "user":
            numbers.append(number)
        elif turns[number].role == "assistant" and not turns[number].calls_a_tool:
            break
    return numbers


def _holds(text: str, words: Words) -> bool:
    return all(word in text for word in words)


def _holds_an_ask(text: str, asks: Sequence[Words]) -> bool:
    return any(_holds(text, words) for words in asks)


def _narrowed(text: str, asks: Sequence[Words], earlier: Sequence[Call]) -> str:
    for call in earlier:
        text = _after_exchange(text, call, asks)
    return _json_string_with_an_ask(text, asks)


def _after_exchange(text: str, call: Call, asks: Sequence[Words]) -> str:
    """The lines after an earlier call's ask and answer, if the text repeats both and then holds another ask."""
    for words in asks:
        if not (_holds(call.body, words) and _holds(text, words)):
            continue
        # A transcript starts a new line for each turn. An ask that quotes an answer goes on in the same one.
        rest = _next_lines(text[max(text.index(word) for word in words) :])
        if call.answer:
            rest = _next_lines(rest.partition(call.answer)[2])
        if _holds_an_ask(rest, asks):
            return rest
    return text


def _next_lines(text: str) -> str:
    return text.partition("\n")[2]


def _json_string_with_an_ask(text: str, asks: Sequence[Words]) -> str:
    """The value of a JSON field that holds an ask, with its escapes undone; else the text as it is."""
    # JSON that an ask has interpolated lies among the ask's own words.
    if not _is_json_object(text) and _holds_an_ask(_JSON_FIELD.sub("", text), asks):
        return text
    best = text
    most_words = 0
    for field in _JSON_FIELD.finditer(text):
        try:
            value = json.loads(field[1])
        except ValueError:
            continue
        # Of two that hold as many words the later wins, since a history comes before the ask.
        held = max((len(words) for words in asks if _holds(value, words)), default=0)
        if held and (held >= most_words or _is_another_ask(value, best, asks)):
            best, most_words = value, held
    return best


def _is_another_ask(text: str, other: str, asks: Sequence[Words]) -> bool:
    return any(_holds(text, words) and not _holds(other, words) for words in asks)


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _lines_with_an_ask(system: str, asks: Sequence[Words]) -> str:
    """The fewest lines that hold an ask. The rest of a system prompt may differ from mode to mode."""
    for words in sorted(asks, key=len, reverse=True):
        starts = re.finditer(rf"(?<![A-Za-z0-9_]){words[0]}(?![A-Za-z0-9_])", system)
        passages = [_lines_from(system, start.start(), words) for start in starts]
        if any(passages):
            return min(filter(None, passages), key=len)
    return ""


def _lines_from(text: str, start: int, words: Words) -> str:
    """The whole lines from a place to where the words have all stood in their order; nothing if they do not."""
    end = start
    for word in words:
        found = text.find(word, end)
        if found < 0:
            return ""
        end = found + len(word)
    line_start = text.rfind("\n", 0, start) + 1
    return text[line_start:end] + text[end:].partition("\n")[0]
