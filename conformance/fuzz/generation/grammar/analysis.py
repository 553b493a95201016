"""Drawing the structural nodes beyond the laws' list: dataspaces, document trees, formulas, guards and channels."""

import csv
import io
import json
from typing import Final

from conformance.fuzz.generation import values
from conformance.fuzz.generation.grammar.composer import Composer, Spot, statements
from conformance.fuzz.generation.grammar.kinds import kind
from conformance.language import tree
from conformance.language.lexer import quote
from conformance.model.values import Json

_FILTERS: Final = (
    *("legs > 2", "kind = 'cat'", "legs >= 2 and kind != 'hen' or weight < 1.5", "weight = null"),
    *("tame = true", "legs < 0"),
)
_AGGREGATIONS: Final = ("count", "count, sum(legs)", "avg(weight), min(legs), max(legs)", "count(weight)")
_FORMULAS: Final = ("{0} * {0}", "{0} * {1} + 3", "1 / ({0} - {1})", "- {0} / {1}", "({0} + 0.5) * {1}")


def _rows(composer: Composer) -> list[dict[str, Json]]:
    rows: list[dict[str, Json]] = [
        {"kind": "cat", "legs": 4, "weight": 3.5, "tame": True},
        {"kind": composer.text(data=True), "legs": composer.pick(values.SMALL), "weight": None, "tame": False},
        {"kind": "cat", "legs": composer.pick((3, 3, 3, *values.INTEGERS)), "weight": 0.25, "tame": None},
    ]
    if composer.one_in(8):
        rows[1]["legs"] = composer.text(data=True)
    return rows[: composer.pick((3, 3, 2, 1, 0))]


def _as_csv(rows: list[dict[str, Json]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, ("kind", "legs", "weight", "tame"), lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({key: str(cell).lower() if isinstance(cell, bool) else cell for key, cell in row.items()})
    return text.getvalue()


def _dataspace(composer: Composer) -> str:
    name = composer.fresh("Pets")
    composer.declare(
        f"dataspace {name} {{ column kind: Text column legs: Int column weight: Float column tame: Bool }}"
    )
    return name


def _ingest(composer: Composer, dataspace: str) -> tree.Block:
    form = composer.pick(("csv", "json"))
    rows = _rows(composer)
    source = composer.supplied(_as_csv(rows) if form == "csv" else json.dumps(rows, ensure_ascii=False))
    limits = f"limits {{ {composer.pick(('max_rows: 2', 'max_bytes: 64', 'max_rows: 100'))} }}" * composer.one_in(5)
    return statements(f"ingest {source} into {dataspace} {{ format: {form} {limits} }}")


def _filled(composer: Composer, spot: Spot) -> str:
    """A dataspace, which as a rule has rows by the time the next node runs."""
    if "dataspace" in composer.shared and not spot.in_par:
        return composer.shared["dataspace"]
    dataspace = _dataspace(composer)
    if not composer.one_in(6):
        spot.before += _ingest(composer, dataspace)
    return dataspace


@kind(tree.Explore)
def explore(composer: Composer, spot: Spot) -> tree.Block:
    return statements(f"explore {_filled(composer, spot)} {{ as: {composer.output(spot)} }}")


@kind(tree.Ingest)
def ingest(composer: Composer, spot: Spot) -> tree.Block:
    composer.shared["dataspace"] = dataspace = _dataspace(composer)
    spot.bind(dataspace, "json")
    return _ingest(composer, dataspace)


def _filter(composer: Composer, spot: Spot) -> str:
    if composer.one_in(5):
        return f"where: \"kind = '${{{composer.subject(spot)}}}'\""
    return composer.field("where", *map(quote, _FILTERS), one_in=2)


@kind(tree.Focus)
def focus(composer: Composer, spot: Spot) -> tree.Block:
    settings = f"{_filter(composer, spot)} {composer.field('select', '[kind]', '[legs, weight]', one_in=2)}"
    return statements(f"focus {_filled(composer, spot)} {{ {settings} as: {composer.output(spot)} }}")


@kind(tree.Aggregate)
def aggregate(composer: Composer, spot: Spot) -> tree.Block:
    groups = composer.field("group_by", "[kind]", "[kind, tame]", one_in=2)
    settings = f"{_filter(composer, spot)} {groups} compute: [{composer.pick(_AGGREGATIONS)}]"
    return statements(f"aggregate {_filled(composer, spot)} {{ {settings} as: {composer.output(spot)} }}")


@kind(tree.Associate)
def associate(composer: Composer, spot: Spot) -> tree.Block:
    left, right = _filled(composer, spot), _dataspace(composer)
    spot.before += _ingest(composer, right)
    key = composer.pick(("kind", "legs", "tame"))
    return statements(f"associate {left} {right} using {key} {{ as: {composer.output(spot)} }}")


def _book(composer: Composer, spot: Spot) -> str:
    """A document tree, with its text bound under its name."""
    name = composer.fresh("Book")
    composer.declare(
        f'pix {name} {{ source: "book.md" {composer.field("depth", 1, 3)} {composer.field("branching", 1, 2)} }}'
    )
    sections = (
        f"## Cats\nCats purr. {composer.text(data=True)}\n### Kittens\nThey nap.\n## {composer.text()}\nDogs bark."
    )
    text = composer.supplied(f"# Book\n{sections}")
    spot.before.append(tree.Let(name, tree.Reference(text)))
    return name


def _query(composer: Composer, spot: Spot) -> str:
    return quote(composer.pick(("cats purr", "dogs", "nothing", f"cats ${{{composer.subject(spot)}}}")))


@kind(tree.Drill)
def drill(composer: Composer, spot: Spot) -> tree.Block:
    settings = f'subtree: "Book.{composer.pick(("Cats", "Cats.Kittens", "Absent"))}" query: {_query(composer, spot)}'
    return composer.made(spot, f"drill {_book(composer, spot)} {{ {settings} output: {composer.output(spot)} }}")


@kind(tree.Trail)
def trail(composer: Composer, spot: Spot) -> tree.Block:
    settings = f"query: {_query(composer, spot)} {composer.field('trail', 'true', one_in=2)}"
    book, hits = _book(composer, spot), composer.output(spot, "hits")
    spot.bind(f"{hits}_trail_walked", "text")
    return composer.made(spot, f"navigate {book} {{ {settings} output: {hits} }} trail {hits}")


def _number(composer: Composer, spot: Spot) -> str:
    name = composer.fresh("n")
    spot.before += statements(f"let {name} = {composer.pick((3, 3, 0, -2, 1.5, 2**62))}")
    return name


@kind(tree.Grad)
def grad(composer: Composer, spot: Spot) -> tree.Block:
    first, second, formula = _number(composer, spot), _number(composer, spot), composer.fresh("y")
    spot.before += statements(f"let {formula} = {composer.pick(_FORMULAS).format(first, second)}")
    variables = composer.pick((first, f"[{first}, {second}]"))
    return statements(f"grad {formula} wrt {variables} as {composer.output(spot)}")


@kind(tree.ApplyCompute)
def compute(composer: Composer, spot: Spot) -> tree.Block:
    name = composer.fresh("Sum")
    composer.declare(f"compute {name}(a: Float, b: Float) -> Float {{ {composer.pick(_FORMULAS).format('a', 'b')} }}")
    second = composer.subject(spot) if composer.one_in(8) else composer.pick((_number(composer, spot), "2"))
    return statements(f"compute {name} on {_number(composer, spot)}, {second} -> {composer.output(spot)}")


@kind(tree.ApplyLambda)
def lambda_(composer: Composer, spot: Spot) -> tree.Block:
    name = composer.fresh("Seen")
    settings = (
        composer.pick(
            ("certainty: 0.8 derivation: raw", "certainty: 1.0 derivation: raw", "certainty: 0.5 derivation: inferred")
        ),
        composer.field("provenance", quote(composer.text())),
        composer.field("temporal_frame", '"2026-01-01" "2026-12-31"'),
    )
    composer.declare(f'lambda {name} {{ ontology: "Note" {" ".join(settings)} }}')
    return composer.made(spot, f"lambda {name} on {composer.subject(spot)} -> {composer.output(spot)}")


def _shield(composer: Composer, rule: str = "sandbox: true") -> str:
    name = composer.fresh("Gate")
    composer.declare(f"shield {name} {{ {rule} }}")
    return name


@kind(tree.ApplyShield)
def shield(composer: Composer, spot: Spot) -> tree.Block:
    breach = composer.pick(("halt", 'deflect deflect_message: "No."', "quarantine", "escalate"))
    rule = composer.pick(("sandbox: true", "sandbox: true", "redact: [name]", f"scan: [pii_leak] on_breach: {breach}"))
    return composer.made(spot, f"shield {_shield(composer, rule)} on {composer.atom(spot)} -> {composer.output(spot)}")


@kind(tree.Declassify, needs=("shield",))
def declassify(composer: Composer, spot: Spot) -> tree.Block:
    code, chart, plain = composer.fresh("Code"), composer.fresh("Chart"), composer.fresh("Plain")
    composer.declare(
        f"""type {code} identifier ssn {{ value: String }}
        type {chart} compliance [HIPAA] {{ code: {code} note: String }}
        type {plain} {{ note: String }}
        attest {composer.fresh("Signed")} {{ for: {plain} basis: safe_harbor by: "audit.lead" on: "2026-01-05"
            residual: [other_unique_identifier, actual_knowledge] }}"""
    )
    gate = _shield(
        composer, "scan: [pii_leak] compliance: [HIPAA] declassifies: [HIPAA] suppress: [ssn] on_breach: halt"
    )
    source = composer.supplied({"code": {"value": "078-05-1120"}, "note": composer.text(data=True)}, tree.Type(chart))
    spot.bind(plain, "json")
    return statements(f"declassify HIPAA from {source} -> {plain} via {gate}")


@kind(tree.ApplyOts)
def ots(composer: Composer, spot: Spot) -> tree.Block:
    name = composer.fresh("Shrink")
    composer.declare(f'ots {name} {{ teleology: "smaller" }}')
    return composer.made(spot, f"ots {name} on {composer.subject(spot)} -> {composer.output(spot)}")


@kind(tree.Mint)
def mint(composer: Composer, spot: Spot) -> tree.Block:
    name = composer.fresh("Pass")
    composer.declare(f"credential {name} {{ ttl: 5m grants: [chat.read] }}")
    # A token is new each time, so nothing reads it.
    return statements(f"mint {name} as {composer.fresh('token')}")


@kind(tree.Rotate)
def rotate(composer: Composer, spot: Spot) -> tree.Block:
    store = composer.fresh("Keys")
    composer.declare(f"axonstore {store} {{ backend: secrets class: crm }}")
    return statements(f"rotate {store} with {composer.tool(typed=False)} as {composer.fresh('report')}")


def channel(composer: Composer, settings: str = "") -> str:
    name = composer.fresh("Bell")
    qos = composer.field("qos", "at_least_once", "at_most_once", "exactly_once", "broadcast", "queue")
    composer.declare(f"channel {name} {{ message: String {qos} {settings} }}")
    return name


@kind(tree.Emit)
def emit(composer: Composer, spot: Spot) -> tree.Block:
    guarded = "shield" in composer.features and composer.one_in(4)
    composer.shared["channel"] = bell = channel(composer, f"shield: {_shield(composer)}" if guarded else "")
    return statements(f"emit {bell}({composer.subject(spot)})")


def _published(composer: Composer) -> tuple[str, tree.Block]:
    gate = _shield(composer)
    bell = channel(composer, f"shield: {gate}")
    return bell, statements(f"publish {bell} within {gate}")


@kind(tree.Publish, needs=("channel", "shield"))
def publish(composer: Composer, spot: Spot) -> tree.Block:
    composer.shared["published"], block = _published(composer)
    return block


@kind(tree.Discover, needs=("channel", "shield"))
def discover(composer: Composer, spot: Spot) -> tree.Block:
    bell = composer.shared.get("published")
    if bell is None or spot.in_par:
        bell, publishing = _published(composer)
        spot.before += publishing[: composer.pick((1, 1, 0))]
    return statements(f"discover {bell} as {composer.output(spot)}")


@kind(tree.StartDaemon, needs=("channel", "listen"))
def daemon(composer: Composer, spot: Spot) -> tree.Block:
    name = composer.fresh("Watch")
    # Nothing is emitted on its channel, so it does nothing at a time of its own choosing.
    composer.declare(f"daemon {name} {{ listen {channel(composer)} as event {{ let heard = event }} }}")
    spot.bind(f"{name}_invoked", "text")
    return statements(f"daemon {name}")
