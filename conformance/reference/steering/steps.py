"""A step with its forms, and what it may run in the model's place: another flow, or a streaming tool."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from conformance.language import tree
from conformance.reference.context import Frame
from conformance.reference.jumps import Returned
from conformance.reference.ports import Failure
from conformance.reference.steering.mandates import MandateNodes


def _arms(step: tree.Step) -> dict[str, tree.StreamArm]:
    streams = [form for form in step.forms if isinstance(form, tree.StreamWithArms)]
    return {arm.name: arm for stream in streams for arm in stream.arms if isinstance(arm, tree.StreamArm)}


def _governs_the_reply(form: tree.Statement) -> bool:
    return isinstance(form, tree.StreamWithArms) or (isinstance(form, tree.ApplyMandate) and form.target is None)


class StepNodes(MandateNodes):
    def on_step(self, node: tree.Step, frame: Frame) -> str:
        forms = [form for form in node.forms if not _governs_the_reply(form)]
        self.block(self.forms_before(node, forms), frame)
        arms = _arms(node)
        reply = self.reply_with_arms(node, arms, frame) if arms else self.reply(node, frame)
        self.assign(node.name, reply, frame)
        self.block(self.forms_after(forms), frame)
        return reply

    def on_streamarm(self, node: tree.StreamArm, frame: Frame) -> str:
        return self.on_step(node, frame)

    def forms_before(self, node: tree.Step, forms: Sequence[tree.Statement]) -> tree.Block:
        before = [form for form in forms if not form.construct.after_reply]
        if node.reason is not None:
            before.append(tree.Reason(ask=node.reason))
        corpus = (node.navigate or "").partition(".")[0]
        if self.context.program.find(tree.Corpus, corpus) or self.context.program.find(tree.StoreCorpus, corpus):
            before.append(tree.Navigate(corpus, node.ask or "", output=corpus))
        return tuple(before)

    def forms_after(self, forms: Sequence[tree.Statement]) -> tree.Block:
        return tuple(form for form in forms if form.construct.after_reply)

    def reply(self, node: tree.Step, frame: Frame) -> str:
        if self.context.program.find(tree.Flow, node.apply):
            return self.applied_flow(node, frame)
        if tool := self.streaming_tool(node):
            return "".join(self.chunks(node, tool, frame))
        for form in node.forms:
            if isinstance(form, tree.ApplyMandate) and form.target is None:
                return self.mandated_reply(node, form, frame)
        return self.cognition.answer(node, frame)

    def streaming_tool(self, node: tree.Step) -> tree.Tool | None:
        tool = self.context.program.find(tree.Tool, node.apply)
        return tool if tool and tool.streams and tool.provider else None

    def chunks(self, node: tree.Step, tool: tree.Tool, frame: Frame) -> Iterator[str]:
        text = self.value_of(tree.Text(node.ask) if node.ask else node.given, frame)
        for chunk in self.dispatcher.chunks(tool, self.dispatcher.positional(text)):
            self.cognition.emit(node, chunk, frame)
            yield chunk

    def reply_with_arms(self, node: tree.Step, arms: dict[str, tree.StreamArm], frame: Frame) -> str:
        """The model's reply counts as one chunk, since where its tokens end is an accident of the wire."""
        chunks = []
        try:
            tool = self.streaming_tool(node)
            for chunk in self.chunks(node, tool, frame) if tool else [self.reply(node, frame)]:
                chunks.append(chunk)
                self.run_arm(arms.get("on_chunk"), chunk, frame)
        except Failure as failure:
            # An arm that fails has aborted the flow, so this is the source's failure.
            if "on_error" not in arms:
                raise
            return self.run_arm(arms["on_error"], str(failure), frame)
        return self.run_arm(arms.get("on_complete"), "".join(chunks), frame)

    def run_arm(self, arm: tree.StreamArm | None, value: str, frame: Frame) -> str:
        if arm is None:
            return value
        scope = frame.scope | {tree.STREAM_EVENTS[arm.name]: value}
        return self.block((arm,), replace(frame, scope=scope))

    def on_stream(self, node: tree.Stream, frame: Frame) -> str:
        return self.block(node.body, frame)

    def on_streamwitharms(self, node: tree.StreamWithArms, frame: Frame) -> str:
        raise Failure("outside a step, a `stream` with arms has no source")

    def applied_flow(self, node: tree.Step, frame: Frame) -> str:
        arguments = () if node.given is None else (tree.Argument("", node.given),)
        return self.sub_flow(tree.RunFlow(node.apply or "", arguments), frame)

    def on_runflow(self, node: tree.RunFlow, frame: Frame) -> str:
        frame.result = self.sub_flow(node, frame)
        return frame.result

    def sub_flow(self, call: tree.RunFlow, frame: Frame) -> str:
        flow = self.declared(tree.Flow, call.flow)
        scope = {}
        for argument, parameter in zip(call.arguments, flow.parameters, strict=False):
            scope[argument.name or parameter.name] = self.value_of(argument.value, frame)
        inner = self.entered(flow.name, scope, frame)
        try:
            return self.within(replace(self.context, flow=flow, called_by=call)).block(flow.body, inner)
        except Returned as returned:
            return returned.value
        finally:
            frame.pars = inner.pars
