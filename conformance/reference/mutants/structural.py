"""Faults that give the model a part in a flow of structural nodes."""

from collections.abc import Mapping

from conformance.language import tree
from conformance.reference.context import Frame, Outcome
from conformance.reference.interpreter import Interpreter
from conformance.reference.mutants.declaration import DIVERGENCE, mutant
from conformance.reference.mutants.fallback import completion

ASKS_MODEL = (
    "structural.no_model",
    "navigate.no_model",
    "navigate.empty",
    "navigate.no_source",
    "use.direct",
    "mode.text",
)


@mutant("json-retrieve-summarised", *ASKS_MODEL, *DIVERGENCE, alters="retrieve", only="json")
class RetrieveSummarised(Interpreter):
    """The buffered executor also sends each `retrieve` to the model, and drops the answer."""

    def on_retrieve(self, node: tree.Retrieve, frame: Frame) -> str:
        rows = super().on_retrieve(node, frame)
        if self.mode == "json":
            completion(self.context, f"Retrieve from {node.store}")
        return rows


@mutant("unbound-recall-asks-model", *ASKS_MODEL, alters="recall")
class UnboundRecallAsksModel(Interpreter):
    """`recall` from a memory that holds nothing asks the model instead."""

    def on_recall(self, node: tree.Recall, frame: Frame) -> str:
        if (node.memory or "") in frame.scope:
            return super().on_recall(node, frame)
        return self.assign(node.name, completion(self.context, f"Recall {node.name}"), frame)


@mutant("key-demanded-up-front", "structural.no_backend", fragment=False)
class KeyDemandedUpFront(Interpreter):
    """The model's key is looked up before any flow runs."""

    def run(self, arguments: Mapping[str, str]) -> Outcome:
        if not self.context.ports.environ.get("OLLAMA_API_KEY"):
            return Outcome("", "no key is set for the backend", (), ())
        return super().run(arguments)
