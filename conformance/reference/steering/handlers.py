"""Effects and their handlers.

A continuation is resumed once at the most, and as a clause's last act. So a `perform` simply runs the clause where it
stands, and goes on if the clause resumes.
"""

from collections.abc import Sequence
from dataclasses import replace

from conformance.language import tree
from conformance.reference.context import Frame, Region
from conformance.reference.executor import Executor
from conformance.reference.jumps import Broke, Continued, Dropped, RegionEnded, Resumed, Returned
from conformance.reference.ports import Failure


def clause_for(handle: tree.Handle, node: tree.Perform | tree.Forward) -> tree.Handler | None:
    if node.effect is not None and node.effect not in handle.effects:
        return None
    for clause in handle.handlers:
        if isinstance(clause, tree.Handler) and clause.operation == node.operation:
            return clause
    return None


class HandlerNodes(Executor):
    def on_handle(self, node: tree.Handle, frame: Frame) -> str:
        region = Region(node, frame, frame.regions, self.block)
        frame.regions = (*region.outer, region)
        try:
            return self.block(node.body, frame)
        except RegionEnded as ending:
            if ending.region is not region:
                raise
            frame.result = ending.value
            return ending.value
        finally:
            frame.regions = region.outer

    def on_perform(self, node: tree.Perform | tree.Forward, frame: Frame) -> str:
        arguments = [self.value_of(argument, frame) for argument in node.arguments]
        for region in self.nearest_first(frame):
            if clause := clause_for(region.node, node):
                return self.handled(clause, arguments, region, frame)
        raise Failure("nothing handles it")

    def nearest_first(self, frame: Frame) -> Sequence[Region]:
        return frame.regions[::-1]

    def handled(self, clause: tree.Handler, arguments: list[str], region: Region, frame: Frame) -> str:
        """What a clause binds stays in it, and what it performs goes to the handlers around its own."""
        scope = region.frame.scope | dict(zip(clause.parameters, arguments, strict=False))
        own = replace(frame, scope=scope, regions=region.outer, running=region.frame.running)
        try:
            value = region.block(clause.body, own)
        except Resumed as resumed:
            return resumed.value
        except (Dropped, Returned) as leaving:
            value = leaving.value
        except (Broke, Continued):
            value = ""
        return self.end_region(region, value)

    def end_region(self, region: Region, value: str) -> str:
        raise RegionEnded(value, region)

    def on_resume(self, node: tree.Resume, frame: Frame) -> str:
        raise Resumed(self.value_of(node.value, frame))

    def on_abort(self, node: tree.Abort, frame: Frame) -> str:
        raise Dropped(self.value_of(node.value, frame))

    def on_forward(self, node: tree.Forward, frame: Frame) -> str:
        raise Resumed(self.on_perform(node, frame))
