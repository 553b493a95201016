"""Rules for the constructs that work on data and events."""

from collections.abc import Iterable

from conformance.language import tree
from conformance.reference.checker.base import Messages, Rules, repeated
from conformance.reference.dispatcher import JSON_TYPES
from conformance.reference.services.channels import channel_of
from conformance.reference.services.dataspaces import AGGREGATES, COLUMN_TYPES, FORMATS
from conformance.reference.services.derivatives import formula_of, is_differentiable


class ServiceRules(Rules):
    # Dataspaces.

    def rule_dataspace_schema(self, node: tree.Dataspace) -> Messages:
        if not node.columns:
            yield f"axon-T928 dataspace '{node.name}' has no column"
        for name in repeated(column.name for column in node.columns):
            yield f"axon-T928 dataspace '{node.name}' has the column '{name}' twice"
        for column in node.columns:
            if column.type.name not in COLUMN_TYPES:
                yield f"axon-T928 a column cannot be {column.type}; use one of {', '.join(COLUMN_TYPES)}"

    def unknown_in_dataspace(self, name: str, columns: Iterable[str] = ()) -> Messages:
        dataspace = self.program.find(tree.Dataspace, name)
        if dataspace is None:
            yield f"axon-T930 Undefined dataspace '{name}'"
            return
        for column in columns:
            if column not in (declared.name for declared in dataspace.columns):
                yield f"axon-T930 unknown column '{column}' in dataspace '{name}'"

    def rule_ingest_target(self, node: tree.Ingest) -> Messages:
        if not self.program.find(tree.Dataspace, node.dataspace):
            yield f"axon-T929 Undefined dataspace '{node.dataspace}'"
        if node.format not in FORMATS:
            yield f"axon-T929 `ingest` needs a `format:` of {' or '.join(FORMATS)}"

    def rule_focus_columns(self, node: tree.Focus) -> Messages:
        return self.unknown_in_dataspace(node.dataspace, node.select)

    def rule_explore_target(self, node: tree.Explore) -> Messages:
        return self.unknown_in_dataspace(node.dataspace)

    def rule_associate_key(self, node: tree.Associate) -> Messages:
        if node.key is None:
            yield "axon-T930 `associate` needs a key: `using <column>`"
        for side in (node.left, node.right):
            yield from self.unknown_in_dataspace(side, filter(None, [node.key]))

    def rule_aggregate_columns(self, node: tree.Aggregate) -> Messages:
        computed = [each.column for each in node.compute if each.column]
        yield from self.unknown_in_dataspace(node.dataspace, (*node.group_by, *computed))
        for each in node.compute:
            if each.function not in AGGREGATES or not (each.column or each.function == "count"):
                yield f"axon-T930 cannot compute '{each.function}'; use one of {', '.join(AGGREGATES)} on a column"

    # Derivatives.

    def rule_grad_target(self, node: tree.Grad) -> Messages:
        formula = formula_of(node, self.flow)
        if not (formula and tree.operands(formula) and node.variables):
            yield f"axon-T932 '{node.target}' is not an earlier `let` of an expression"
        elif not is_differentiable(formula):
            yield f"axon-T931 '{node.target}' has a part with no derivative"

    # Shields and channels.

    def rule_applyshield_name(self, node: tree.ApplyShield) -> Messages:
        return self.undefined(tree.Shield, node.shield)

    def rule_emit_channel(self, node: tree.Emit) -> Messages:
        return self.undefined(tree.Channel, node.channel)

    def rule_emit_message(self, node: tree.Emit) -> Messages:
        channel = self.program.find(tree.Channel, node.channel)
        given = None if node.value.fields else self.parameter_type(node.value.name)
        if not (channel and channel.message and given):
            return
        kinds = {JSON_TYPES.get(given.name), JSON_TYPES.get(channel.message.name)}
        # A record travels as text, so only two plain types can be told to differ.
        if None not in kinds and len(kinds) > 1:
            yield f"channel '{node.channel}' carries {channel.message}, not {given}"

    def rule_publish_names(self, node: tree.Publish) -> Messages:
        yield from self.undefined(tree.Channel, node.channel)
        if not self.program.find(tree.Shield, node.shield):
            yield f"axon-T847 Undefined shield '{node.shield}'"

    def rule_publish_durable(self, node: tree.Publish) -> Messages:
        channel, shield = self.program.find(tree.Channel, node.channel), self.program.find(tree.Shield, node.shield)
        signs = shield is not None and any(setting.name == "sign" for setting in shield.settings)
        if signs and channel and channel.persistence != "persistent_axonstore":
            yield f"axon-T848 signed egress needs a durable channel, which '{node.channel}' is not"

    def rule_discover_channel(self, node: tree.Discover) -> Messages:
        channel = self.program.find(tree.Channel, node.channel)
        if not (channel and channel.shield):
            yield f"'{node.channel}' is no channel with a shield, so it cannot be discovered"

    def rule_listen_source(self, node: tree.Listen) -> Messages:
        if isinstance(node.source, tree.Text):
            yield "`listen` on a topic or a schedule is not supported; name a channel"
        else:
            yield from self.undefined(tree.Channel, channel_of(node))

    def rule_startdaemon_name(self, node: tree.StartDaemon) -> Messages:
        return self.undefined(tree.Daemon, node.daemon)

    def rule_daemon_producers(self, node: tree.Daemon) -> Messages:
        emitted = set()
        for declaration in self.program.all(tree.Declaration):
            emitted |= {each.channel for each in tree.contents(declaration) if isinstance(each, tree.Emit)}
        for listener in node.listeners:
            if isinstance(listener, tree.Listen) and channel_of(listener) not in emitted:
                yield f"warning[axon-W009]: nothing emits on '{channel_of(listener)}', so '{node.name}' never hears it"
