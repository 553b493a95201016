"""Which of a case's scripts answers a call. The spies, the clauses and the fuzzer's oracle all ask here."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

from conformance.model.case import Case, Script
from conformance.model.observation import Call
from conformance.model.values import canonical, leaves

Kind = Literal["tool", "model"]


def request_text(call: Call) -> str:
    """The text in which a script's `when` is looked for."""
    return "\n".join(leaves(call.body))


def fitting(scripts: Iterable[Script], call: Call) -> Iterator[tuple[int, Script]]:
    """Those that fit the call, each with its place."""
    text = request_text(call)
    for place, script in enumerate(scripts):
        if script.tool in ("", call.name) and script.when in text:
            yield place, script


def _digest(call: Call) -> str:
    return hashlib.sha256(canonical(call.body).encode()).hexdigest()[:6]


def has_made_up_answer(call: Call) -> bool:
    """Whether no script gave its answer, which would be another if the request were worded otherwise."""
    return call.answer == filled_in(Script(), call.kind, _digest(call)).reply


class Scripts:
    """A case's scripts during one run, which counts how often each has answered."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._answered: Counter[tuple[str, int]] = Counter()

    def answering(self, call: Call) -> Script:
        """The script for the run's next call, with its `reply` filled in."""
        return filled_in(self._first_match(call), call.kind, _digest(call))

    def _first_match(self, call: Call) -> Script:
        for place, script in fitting(self._case.model if call.kind == "model" else self._case.tools, call):
            used_up = self._answered[call.kind, place] == script.times
            if not used_up:
                self._answered[call.kind, place] += 1
                return script
        return Script()


def scripts_of(case: Case, calls: Iterable[Call]) -> list[Script]:
    """The script that answered each call of a run."""
    return list(map(Scripts(case).answering, calls))


def filled_in(script: Script, kind: Kind, digest: str) -> Script:
    """A script with no reply gets one from the request's digest alone, so that it is the same in every mode."""
    if script.tokens is not None:
        return replace(script, reply="".join(script.tokens))
    if script.reply is not None:
        return script
    if script.fails:
        return replace(script, reply=f"fault h{digest}")
    return replace(script, reply=f"answer h{digest}" if kind == "model" else f"result h{digest}")
