"""Mandates: asking again until a text meets a constraint that a program can check."""

import re
from collections.abc import Callable

from conformance.language import tree
from conformance.reference.context import Frame
from conformance.reference.executor import Executor
from conformance.reference.ports import Failure
from conformance.reference.values import load

_USUAL_STEPS = 3
_TOLERANT = ("coerce", "audit_and_continue")


def _is_json(text: str) -> bool:
    try:
        load(text)
    except ValueError:
        return False
    return True


def complies(text: str, constraint: str) -> bool:
    if wanted := re.fullmatch(r"must (not )?contain (.+)", constraint):
        return (wanted[2].strip("\"'") in text) != bool(wanted[1])
    if most := re.fullmatch(r"must be at most ([0-9]{1,9}) words", constraint):
        return len(text.split()) <= int(most[1])
    if constraint == "must be valid json":
        return _is_json(text)
    raise Failure(f"the constraint '{constraint}' cannot be checked")


class MandateNodes(Executor):
    def on_applymandate(self, node: tree.ApplyMandate, frame: Frame) -> str:
        mandate = self.declared(tree.Mandate, node.mandate)

        def rewritten(text: str) -> str:
            return self.consult(mandate.name, f"Rewrite this. It {mandate.constraint}.\n{text}", frame)

        return self.assign(node.output, self.enforced(mandate, self.value_of(node.target, frame), rewritten), frame)

    def mandated_reply(self, step: tree.Step, form: tree.ApplyMandate, frame: Frame) -> str:
        mandate = self.declared(tree.Mandate, form.mandate)

        def asked(rejected: str = "") -> str:
            return self.cognition.answer(step, frame)

        return self.assign(form.output, self.enforced(mandate, asked(), asked), frame)

    def enforced(self, mandate: tree.Mandate, text: str, again: Callable[[str], str]) -> str:
        constraint = mandate.constraint or ""
        for _ in range(_USUAL_STEPS if mandate.max_steps is None else mandate.max_steps):
            if complies(text, constraint):
                break
            text = again(text)
        if not complies(text, constraint):
            self.violated(mandate)
        return text

    def violated(self, mandate: tree.Mandate) -> None:
        if mandate.on_violation not in _TOLERANT:
            raise Failure(f"the text still breaks mandate '{mandate.name}': it {mandate.constraint}")
