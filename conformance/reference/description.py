"""A program as the JSON that `compile` prints."""

import dataclasses
from typing import Any

from conformance.language import tree
from conformance.reference.ports import Json
from conformance.reference.values import number


def describe(program: tree.Program) -> Json:
    return {
        "node_type": "program",
        "flows": [_flow(flow) for flow in program.all(tree.Flow)],
        "types": [
            _head(record, "type_def") | {"fields": [_typed(field, "type_field") for field in record.fields]}
            for record in program.all(tree.Record)
        ],
        "tools": [_tool(tool) for tool in program.all(tree.Tool)],
        "axonstore_specs": [_store(store) for store in program.all(tree.Store)],
        "personas": [_head(p, "persona") | _settings(p.settings) for p in program.all(tree.Persona)],
        "anchors": [_head(a, "anchor") | _settings(a.settings) for a in program.all(tree.Anchor)],
        "runs": [
            {"node_type": "run", "flow_name": run.flow, "persona_name": run.persona or ""}
            for run in program.all(tree.Run)
        ],
    }


def _head(node: Any, kind: str) -> Json:
    return {"node_type": kind, "name": node.name, "source_line": node.line}


def _value(value: Any) -> Any:
    """Literals as JSON, other nodes as objects."""
    match value:
        case tuple():
            return [_value(item) for item in value]
        case tree.Number():
            return value.text if number(value.text) is None else number(value.text)
        case tree.Text() | tree.Word() | tree.Bool():
            return value.value
        case tree.Type():
            return str(value)
    if not dataclasses.is_dataclass(value):
        return value
    fields = {field.name: _value(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return {"node_type": type(value).__name__.lower(), **fields}


def _settings(settings: tuple[tree.Setting, ...]) -> Json:
    return {setting.name: _value(setting.value) for setting in settings}


def _typed(parameter: tree.Parameter, kind: str) -> Json:
    return {
        "node_type": kind,
        "name": parameter.name,
        "type_name": parameter.type.name,
        "generic_param": str(parameter.type.argument or ""),
        "optional": parameter.type.optional,
    }


def _flow(flow: tree.Flow) -> Json:
    returns = flow.returns or tree.Type("")
    return _head(flow, "flow") | {
        "parameters": [_typed(parameter, "parameter") for parameter in flow.parameters],
        "return_type_name": returns.name,
        "return_type_generic": str(returns.argument or ""),
        "return_type_optional": returns.optional,
        "steps": _value(flow.body),
    }


def _tool(tool: tree.Tool) -> Json:
    return _head(tool, "tool_spec") | {
        "provider": tool.provider or "",
        "runtime": tool.runtime or "",
        "timeout": tool.timeout or "",
        "effect_row": list(tool.effects),
        "output_type": _value(tool.output_type),
        "parameters": [
            {"name": p.name, "type_name": str(p.type).removesuffix("?"), "optional": p.type.optional}
            for p in tool.parameters
        ],
    }


def _store(store: tree.Store) -> Json:
    columns = [
        {"name": column.name, "col_type": column.type, **dict.fromkeys(column.constraints, True)}
        | ({"default_value": str(_value(column.default))} if column.default else {})
        for column in store.schema
    ]
    return _head(store, "axonstore") | {
        "backend": store.backend or "",
        "connection": store.connection or "",
        "capability": store.capability or "",
        "confidence_floor": _value(store.confidence_floor),
        **({"column_schema": {"form": "inline", "columns": columns}} if columns else {}),
    }
