"""Faults in the constructs that a runner has to declare."""

from conformance.language import tree
from conformance.reference.context import Frame
from conformance.reference.dispatcher import Dispatcher
from conformance.reference.interpreter import Interpreter
from conformance.reference.mutants.declaration import LOST_ABORT, mutant
from conformance.reference.ports import Failure
from conformance.reference.stores import Stores


@mutant("sse-hibernate-runs-on", "mode.halt", only="sse", fragment=False)
class HibernateRunsOn(Interpreter):
    """A stream goes on past `hibernate`."""

    def on_hibernate(self, node: tree.Hibernate, frame: Frame) -> str:
        return "" if self.mode == "sse" else super().on_hibernate(node, frame)


@mutant("sse-budget-unmetered", "mode.budget", *LOST_ABORT, alters="budget", only="sse", fragment=False)
class BudgetUnmetered(Dispatcher):
    """Streamed calls are not counted against a budget."""

    def spend(self, tool: tree.Tool) -> None:
        if self.context.mode != "sse":
            super().spend(tool)


@mutant("sse-resource-unresolved", "mode.resource", *LOST_ABORT, alters="resource", only="sse", fragment=False)
class ResourceUnresolved(Stores):
    """Streaming builds its stores without the program's resources."""

    def dsn(self, store: tree.Store) -> str:
        if store.resource and self.context.mode == "sse":
            raise Failure("the store has no connection")
        return super().dsn(store)


@mutant("json-capability-unchecked", "mode.capability", *LOST_ABORT, alters="capability", only="json", fragment=False)
class CapabilityUnchecked(Stores):
    """The buffered path never looks at the caller's capabilities."""

    def check_capability(self, store: tree.Store) -> None:
        if self.context.mode != "json":
            super().check_capability(store)
