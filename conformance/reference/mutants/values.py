"""Faults in values and control flow. They are the same in every mode, so only a golden shows them."""

import unicodedata
from dataclasses import replace

from conformance.language import tree
from conformance.reference.context import Frame, Scope
from conformance.reference.evaluator import Evaluator, Value
from conformance.reference.interpreter import Interpreter
from conformance.reference.jumps import Broke, Exit
from conformance.reference.mutants.declaration import LOST_ABORT, mutant


@mutant("literal-read-as-latin-1", "values.unicode", alters="text:non-ascii")
class LiteralReadAsLatin1(Evaluator):
    """Each byte of a string literal becomes a character."""

    def interpolate(self, template: str, scope: Scope) -> str:
        return super().interpolate(template.encode().decode("latin-1"), scope)


@mutant("literal-normalised", "values.unicode", alters="text:non-ascii")
class LiteralNormalised(Evaluator):
    """A letter and its combining accent are merged in a string literal."""

    def interpolate(self, template: str, scope: Scope) -> str:
        return super().interpolate(unicodedata.normalize("NFC", template), scope)


@mutant("astral-character-replaced", "values.unicode", alters="text:non-ascii")
class AstralCharacterReplaced(Evaluator):
    """A character above U+FFFF in a literal becomes U+FFFD."""

    def interpolate(self, template: str, scope: Scope) -> str:
        return super().interpolate("".join(c if c <= "\uffff" else "\ufffd" for c in template), scope)


@mutant("right-name-read-as-text", "values.compare", alters="if:names")
class RightNameReadAsText(Evaluator):
    """In `a == b`, the right side is the letter b."""

    def binary(self, node: tree.Binary, scope: Scope) -> Value:
        if (
            node.operator in ("==", "!=")
            and isinstance(node.left, tree.Reference)
            and isinstance(node.right, tree.Reference)
        ):
            node = replace(node, right=tree.Text(str(node.right)))
        return super().binary(node, scope)


@mutant("numbers-compared-as-text", "values.compare", alters="if let")
class NumbersComparedAsText(Evaluator):
    """Two bound numbers are ordered as text, so 10 is less than 9."""

    def compare(self, sign: str, left: Value, right: Value) -> bool:
        if isinstance(left, str) and isinstance(right, str):
            left, right = f"'{left}", f"'{right}"
        return super().compare(sign, left, right)


@mutant("let-never-rebinds", "values.bindings", alters="let")
class LetNeverRebinds(Interpreter):
    """A second `let` of a name leaves its first value."""

    def on_let(self, node: tree.Let, frame: Frame) -> str:
        return frame.scope[node.name] if node.name in frame.scope else super().on_let(node, frame)


@mutant("zero-divisor-gives-zero", "values.control", alters="let if")
class ZeroDivisorGivesZero(Evaluator):
    """Division by zero gives 0, where the whole expression should fail closed."""

    def arithmetic(self, sign: str, left: Value, right: Value) -> Value:
        return 0 if sign in "/%" and str(right) == "0" else super().arithmetic(sign, left, right)


@mutant("continue-acts-as-break", "values.control", *LOST_ABORT, alters="continue")
class ContinueActsAsBreak(Interpreter):
    """`continue` leaves the loop."""

    def on_continue(self, node: tree.Continue, frame: Frame) -> str:
        raise Broke


@mutant("loop-skips-repeated-items", "values.control", alters="for")
class LoopSkipsRepeatedItems(Evaluator):
    """`for` visits equal items once."""

    def items(self, text: str) -> list[str]:
        return list(dict.fromkeys(super().items(text)))


@mutant("return-in-loop-only-breaks", "values.control", alters="for>return")
class ReturnInLoopOnlyBreaks(Interpreter):
    """A `return` inside `for` ends the loop, and the flow goes on."""

    def on_for(self, node: tree.For, frame: Frame) -> str:
        try:
            return super().on_for(node, frame)
        except Exit as leaving:
            return leaving.value


@mutant("remember-keeps-first", "values.memory", alters="remember")
class RememberKeepsFirst(Interpreter):
    """A memory that holds something is not overwritten."""

    def on_remember(self, node: tree.Remember, frame: Frame) -> str:
        return frame.scope.get(node.memory or "") or super().on_remember(node, frame)


@mutant("recall-empties-memory", "values.memory", alters="recall")
class RecallEmptiesMemory(Interpreter):
    """`recall` takes the value out, so a second one finds nothing."""

    def on_recall(self, node: tree.Recall, frame: Frame) -> str:
        return self.assign(node.name, frame.scope.pop(node.memory or "", ""), frame)
