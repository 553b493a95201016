"""Which of a case's scripts answers a call. The spies and the fuzzer's oracle both ask here."""

import hashlib
from dataclasses import replace

from conformance.model.case import Case, Script
from conformance.model.observation import Call
from conformance.model.values import canonical, leaves


def request_text(call: Call) -> str:
    """The text in which a script's `when` is looked for."""
    return "\n".join(leaves(call.body))


def script_for(case: Case, call: Call) -> Script:
    """The script that answers a call, with its `reply` filled in."""
    script = _first_match(case, call)
    if script.tokens is not None:
        return replace(script, reply="".join(script.tokens))
    if script.reply is None:
        return replace(script, reply=_derived_reply(script, call))
    return script


def _first_match(case: Case, call: Call) -> Script:
    text = request_text(call)
    for script in case.model if call.kind == "model" else case.tools:
        if script.tool in ("", call.name) and script.when in text:
            return script
    return Script()


def _derived_reply(script: Script, call: Call) -> str:
    """A reply that depends on the request alone, so that it is the same in every mode."""
    mark = hashlib.sha256(canonical(call.body).encode()).hexdigest()[:6]
    if script.fails:
        return f"fault h{mark}"
    if call.kind == "model":
        return f"answer h{mark}"
    return f"result h{mark}"
