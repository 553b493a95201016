"""`ingest`, and the four verbs that query what it loaded."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, Final

from conformance.language import tree
from conformance.language.filters import Condition, read_where
from conformance.reference.context import Frame, Scope
from conformance.reference.evaluator import COMPARISONS
from conformance.reference.executor import Executor
from conformance.reference.filters import like
from conformance.reference.ports import Failure
from conformance.reference.values import as_text, dump, load, number, structure

Row = dict[str, Any]
"""A dataspace holds JSON values, where a store holds text."""

COLUMN_TYPES: Final[dict[str, tuple[type, ...]]] = {
    "Text": (str,),
    "Int": (int,),
    "Float": (int, float),
    "Bool": (bool,),
    "Timestamp": (str,),
    "Json": (str, int, float, bool, list, dict),
}
FORMATS: Final = ("csv", "json")
AGGREGATES: Final[dict[str, Callable[[list[Any]], Any]]] = {
    "count": len,
    "sum": sum,
    "avg": lambda values: sum(values) / len(values),
    "min": min,
    "max": max,
}

# The module's own bound is less than a request may carry.
csv.field_size_limit(2**31 - 1)


def _spelt(text: str | None, column_type: str) -> Any:
    """The value that a cell of CSV spells. Text that spells none is kept, for its column to refuse."""
    if not text:
        return None
    if COLUMN_TYPES[column_type] != (str,):
        with suppress(ValueError):
            return load(text)
    return text


def _records(source: str, source_format: str | None, columns: dict[str, str]) -> list[Row]:
    if source_format == "csv":
        with suppress(csv.Error):
            lines = csv.DictReader(io.StringIO(source, newline=""), strict=True)
            return [{name: _spelt(line.get(name), columns[name]) for name in columns} for line in lines]
    elif isinstance(items := structure(source), list) and all(isinstance(item, dict) for item in items):
        return items
    raise Failure(f"the source cannot be read as {source_format}")


class DataspaceNodes(Executor):
    def columns(self, dataspace: str) -> dict[str, str]:
        declared = self.context.program.find(tree.Dataspace, dataspace)
        assert declared is not None, "the checker has seen to that"
        return {column.name: column.type.name for column in declared.columns}

    def table(self, dataspace: str) -> list[Row]:
        return self.context.ledger.holdings.rows[dataspace]

    def envelope(self, rows: Sequence[Row]) -> str:
        return dump({"rows": rows, "taint": "untrusted"})

    def on_ingest(self, node: tree.Ingest, frame: Frame) -> str:
        source = self.evaluator.atom(node.source, frame.scope)
        try:
            self.check_limit(node, "max_bytes", len(source.encode(errors="replace")))
            records = _records(source, node.format, self.columns(node.dataspace))
            self.check_limit(node, "max_rows", len(records))
            batch = self.batch(node.dataspace, records)
        except Failure as failure:
            raise Failure(f"dataspace '{node.dataspace}' refuses the batch: {failure}") from None
        self.table(node.dataspace).extend(batch)
        return self.assign(node.dataspace, dump({"rows": len(batch), "taint": "untrusted"}), frame)

    def check_limit(self, node: tree.Ingest, name: str, size: int) -> None:
        for limit in node.limits:
            if limit.name == name and isinstance(limit.value, tree.Number) and size > float(limit.value.text):
                raise Failure(f"{size} is over its {name} of {limit.value.text}")

    def batch(self, dataspace: str, records: Iterable[Row]) -> list[Row]:
        return [self.row(dataspace, record, place) for place, record in enumerate(records, 1)]

    def row(self, dataspace: str, record: Row, place: int) -> Row:
        row = {}
        for column, column_type in self.columns(dataspace).items():
            value = record.get(column)
            if value is not None and type(value) not in COLUMN_TYPES[column_type]:
                raise Failure(f"row {place}, column '{column}': {dump(value)} is no {column_type}")
            row[column] = value
        return row

    def matching(self, dataspace: str, where: str | None, scope: Scope) -> list[Row]:
        read = read_where(where or "")
        columns = self.columns(dataspace)
        for condition in read.conditions:
            if not condition.sign or condition.column not in columns:
                raise Failure(f"dataspace '{dataspace}' cannot be filtered by {condition.text!r}")

        def admits(row: Row, group: Iterable[Condition]) -> bool:
            return all(self.meets(row[condition.column], condition, scope) for condition in group)

        return [row for row in self.table(dataspace) if any(admits(row, group) for group in read.groups)]

    def meets(self, cell: Any, condition: Condition, scope: Scope) -> bool:
        """As in SQL, null is neither equal nor unequal to a value, and has no place in an order."""
        if condition.value is None:
            return condition.is_null and condition.sign == ("==" if cell is None else "!=")
        if cell is None:
            return False
        text = self.evaluator.interpolate(condition.value, scope) if condition.quoted else condition.value
        if condition.sign == "like":
            return like(as_text(cell), text)
        if type(cell) in (int, float):
            bound = number(text)
            return bound is not None and COMPARISONS[condition.sign](cell, bound)
        return COMPARISONS[condition.sign](as_text(cell), text)

    def on_focus(self, node: tree.Focus, frame: Frame) -> str:
        chosen = node.select or tuple(self.columns(node.dataspace))
        rows = self.matching(node.dataspace, node.where, frame.scope)
        return self.assign(node.output, self.envelope([{name: row[name] for name in chosen} for row in rows]), frame)

    def on_associate(self, node: tree.Associate, frame: Frame) -> str:
        key, rows = node.key or "", []
        for left in self.table(node.left):
            rows += [right | left for right in self.table(node.right) if self.joins(left[key], right[key])]
        return self.assign(node.output, self.envelope(rows), frame)

    def joins(self, left: Any, right: Any) -> bool:
        return left is not None and left == right

    def on_aggregate(self, node: tree.Aggregate, frame: Frame) -> str:
        groups: dict[str, list[Row]] = defaultdict(list)
        for row in self.matching(node.dataspace, node.where, frame.scope):
            groups[dump([row[column] for column in node.group_by])].append(row)
        results = []
        for rows in groups.values():
            result = {column: rows[0][column] for column in node.group_by}
            for each in node.compute:
                result[f"{each.function}_{each.column}".rstrip("_")] = self.figure(each, rows)
            results.append(result)
        return self.assign(node.output, self.envelope(results), frame)

    def figure(self, aggregation: tree.Aggregation, rows: list[Row]) -> Any:
        if not aggregation.column:
            return len(rows)
        values = [row[aggregation.column] for row in rows if row[aggregation.column] is not None]
        if not values and aggregation.function != "count":
            return None
        try:
            return AGGREGATES[aggregation.function](values)
        except TypeError:
            raise Failure(f"column '{aggregation.column}' has no {aggregation.function}") from None

    def on_explore(self, node: tree.Explore, frame: Frame) -> str:
        profiles = []
        for column, column_type in self.columns(node.dataspace).items():
            cells = [row[column] for row in self.table(node.dataspace)]
            profiles.append({"name": column, "type": column_type, **self.profile(cells)})
        return self.assign(node.output, self.envelope(profiles), frame)

    def profile(self, cells: list[Any]) -> Row:
        """The least and the greatest text would be content, so only numbers have bounds."""
        numbers = [cell for cell in cells if type(cell) in (int, float)]
        return {"nulls": cells.count(None), "min": min(numbers, default=None), "max": max(numbers, default=None)}
