"""Rules for stores, corpora and the statements that use them."""

from collections.abc import Iterable

from conformance.language import tree
from conformance.language.filters import read_order, read_where
from conformance.reference.checker.base import Messages, Rules
from conformance.reference.navigator import RELATIONS
from conformance.reference.values import number, scalar_text


class DataRules(Rules):
    def undefined_store(self, name: str) -> Messages:
        if not self.program.find(tree.Store, name):
            yield f"Undefined axonstore '{name}'"

    def unknown_columns(self, code: str, name: str, columns: Iterable[str]) -> Messages:
        store = self.program.find(tree.Store, name)
        for column in columns:
            if store and store.schema and column not in (declared.name for declared in store.schema):
                yield f"axon-{code} unknown column '{column}' in axonstore '{name}'"

    def rule_statement_store(self, node: tree.Statement) -> Messages:
        if isinstance(node, tree.StoreVerb):
            yield from self.undefined_store(node.store)

    def rule_statement_fields(self, node: tree.Statement) -> Messages:
        if isinstance(node, tree.Persist | tree.Mutate):
            if not node.values:
                yield f"a write to '{node.store}' with no fields is not supported: name the columns"
            yield from self.unknown_columns("T804", node.store, (field.column for field in node.values))

    def rule_statement_filter(self, node: tree.Statement) -> Messages:
        if isinstance(node, tree.Retrieve | tree.Mutate | tree.Purge):
            where = read_where(node.where or "")
            # An unreadable filter aborts at its node, with the cause.
            if not where.fault:
                yield from self.unknown_columns("T801", node.store, (each.column for each in where.conditions))

    def rule_persist_required(self, node: tree.Persist) -> Messages:
        store = self.program.find(tree.Store, node.store)
        if store is None:
            return
        given = {field.column for field in node.values}
        for column in store.schema:
            constraints = set(column.constraints)
            is_required = constraints & {"primary_key", "not_null"}
            fills_itself = column.default or constraints & {"auto_increment", "identity"}
            if is_required and not fills_itself and column.name not in given:
                yield f"axon-T803 persist into '{node.store}' omits NOT-NULL column '{column.name}'"

    def rule_retrieve_order(self, node: tree.Retrieve) -> Messages:
        order = read_order(node.order_by or "")
        if order.fault:
            yield f"axon-T807 {order.fault}"
        else:
            yield from self.unknown_columns("T807", node.store, dict.fromkeys(key.column for key in order.keys))

    def rule_retrieve_limit(self, node: tree.Retrieve) -> Messages:
        if node.limit is not None:
            text = scalar_text(node.limit)
            if "$" not in text and not (isinstance(count := number(text), int) and count >= 0):
                yield f"axon-T808 limit '{text}' is not a whole number of rows"

    def rule_navigate_target(self, node: tree.Navigate) -> Messages:
        if not (self.program.find(tree.Corpus, node.corpus) or self.program.find(tree.StoreCorpus, node.corpus)):
            yield f"Undefined pix or corpus '{node.corpus}'"

    def rule_navigate_query(self, node: tree.Navigate) -> Messages:
        if not node.query:
            yield f"navigate '{node.corpus}' requires a query expression"

    def rule_store_backend(self, node: tree.Store) -> Messages:
        if node.backend not in (None, "in_memory", "postgresql"):
            yield f"backend '{node.backend}' is not supported for an axonstore; use postgresql or in_memory"

    def rule_store_floor(self, node: tree.Store) -> Messages:
        if node.confidence_floor and not 0 <= float(node.confidence_floor.text) <= 1:
            yield f"confidence_floor of '{node.name}' must be between 0 and 1"

    def rule_corpus_documents(self, node: tree.Corpus) -> Messages:
        if not node.documents:
            yield f"corpus '{node.name}' has no documents (G1: it needs at least one)"

    def rule_corpus_relations(self, node: tree.Corpus) -> Messages:
        for edge in node.relations:
            if edge.kind not in RELATIONS:
                yield f"unknown relation type '{edge.kind}'; use one of {', '.join(RELATIONS)}"
            for end in (edge.source, edge.target):
                if end not in node.documents:
                    yield f"corpus '{node.name}' has no document '{end}' (G2: edges join listed documents)"
            if not 0 < float(edge.weight.text) <= 1:
                yield f"weight {edge.weight.text} must be above 0 and at most 1 (G4)"

    def rule_storecorpus_sources(self, node: tree.StoreCorpus) -> Messages:
        for source, width, shape in (
            (node.documents, 2, "documents: Store(id, title)"),
            (node.relations, 4, "relations: Store(from, to, type, weight)"),
        ):
            if source is None or len(source.columns) != width:
                yield f"corpus '{node.name}' needs `{shape}`"
            else:
                yield from self.undefined_store(source.store)
                yield from self.unknown_columns("T801", source.store, source.columns)
