"""The constructs that work on data and events, with no model: a base of the interpreter."""

from typing import Final

from conformance.language import tree
from conformance.reference.services.channels import ChannelNodes
from conformance.reference.services.dataspaces import DataspaceNodes
from conformance.reference.services.derivatives import GradNodes

IMPLEMENTED: Final[tuple[type[tree.Node], ...]] = (
    *(tree.Dataspace, tree.Ingest, tree.Focus, tree.Associate, tree.Aggregate, tree.Explore, tree.Grad),
    *(tree.Channel, tree.Emit, tree.Publish, tree.Discover, tree.Listen, tree.Daemon, tree.StartDaemon),
    *(tree.Shield, tree.ApplyShield),
)


class ServiceNodes(ChannelNodes, DataspaceNodes, GradNodes):
    """The `on_kind` handlers of these constructs."""
