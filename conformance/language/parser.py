"""Text to a tree. Any text that lexes and keeps to the limits gives a `Program`.

At each declaration, statement and field the parser tries the syntax that the construct declares. If there is none, or
it does not fit, the node becomes `Opaque`: its text is kept up to where `extents.py` says that it ends, with the error
that a strict parser would have raised. Braces inside it that hold statements are parsed as blocks.

A block that was read during a failed try is remembered, so no token is parsed twice and time stays linear.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

from conformance.language import extents, tree
from conformance.language.constructs.construct import CONSTRUCTS, Construct, Jump, Place, Runs
from conformance.language.constructs.shapes import Reader
from conformance.language.constructs.syntax import ANY_KEY, NO_KEYWORD, Clause, Fields, Keyword, Slot, Syntax
from conformance.language.cursor import TooDeep
from conformance.language.errors import ParseError
from conformance.language.token_list import CLOSERS, TokenList

_Attributes = dict[str, Any]


@dataclass(frozen=True)
class ParsedSource:
    """A program with the tokens that it was read from, for those who quote or rewrite its text."""

    tokens: TokenList
    program: tree.Program
    _spans: dict[int, range]

    def span(self, node: tree.Node) -> range:
        """The indexes of a node's tokens. The node has to be one of this program's own, not an equal copy."""
        return self._spans[id(node)]

    def body(self, node: tree.Node) -> range | None:
        """The tokens between the node's first braces, if it has any."""
        span = self.span(node)
        index = span.start
        while index < span.stop:
            if self.tokens.bare(index) == "{":
                return range(index + 1, self.tokens.after(index) - 1)
            index = self.tokens.after(index)
        return None


@lru_cache(maxsize=4)
def parse_source(source: str) -> ParsedSource:
    """Raises `ParseError` only for text that does not lex, or is past a limit."""
    try:
        return _Parser(TokenList(source)).parse()
    except TooDeep as deep:
        raise deep.error from None


def parse(source: str) -> tree.Program:
    """Raises `ParseError` only for text that does not lex, or is past a limit."""
    return parse_source(source).program


def find_flow(source: str, name: str) -> tree.Flow | None:
    """None also where the text is not AXON."""
    try:
        return parse(source).find(tree.Flow, name)
    except ParseError:
        return None


class _Parser(Reader):
    def __init__(self, tokens: TokenList) -> None:
        super().__init__(tokens)
        self._spans: dict[int, range] = {}
        self._blocks: dict[tuple[int, Place], tuple[tree.Node, ...] | ParseError] = {}
        self._limit = len(tokens)
        """The closing brace of the nodes that are being read."""
        self._loops = 0

    def parse(self) -> ParsedSource:
        declarations = []
        while self.peek().kind != "end":
            declarations.append(self._node(Place.PROGRAM))
        return ParsedSource(self.tokens, tree.Program(tuple(declarations)), self._spans)

    def block(self) -> tree.Block:
        return self.nodes(Place.FLOW)

    def nodes(self, place: Place) -> tuple[Any, ...]:
        start = self.position
        if (start, place) not in self._blocks:
            try:
                self._blocks[start, place] = self._braced_nodes(place)
            except ParseError as error:
                self._blocks[start, place] = error
        block = self._blocks[start, place]
        if isinstance(block, ParseError):
            raise block
        self.position = self.tokens.after(start)
        return block

    def arm(self) -> tree.Block:
        if not self.accept("->"):
            return self.block()
        with self.nested("Blocks"):
            return (self._node(Place.FLOW, before_else=True),)

    def _braced_nodes(self, place: Place) -> tuple[Any, ...]:
        outer_limit = self._limit
        self._limit = self.tokens.after(self.position) - 1
        try:
            with self.nested("Blocks"):
                self.expect("{")
                nodes = []
                while not self.accept("}"):
                    nodes.append(self._node(place))
                return tuple(nodes)
        finally:
            self._limit = outer_limit

    # One node.

    def _node(self, place: Place, keys: Collection[str] = (), *, before_else: bool = False) -> Any:
        """A declaration or a statement. For one that stands among fields, give their `keys`."""
        start = self.position
        errors = []
        for construct in self._beginning_here(place):
            for syntax in construct.syntaxes:
                try:
                    node = self._known(construct, syntax)
                    if not (before_else and self.at("else")):
                        self._expect_next(place, keys)
                except ParseError as error:
                    errors.append(error)
                    self.position = start
                else:
                    self._spans[id(node)] = range(start, self.position)
                    return node
        # The spelling that got furthest is the one that the author meant.
        reason = max(errors, key=lambda error: (error.line, error.column), default=None) or self._unknown(place)
        if place is Place.PROGRAM and self._limit == len(self.tokens):
            return self._opaque(place, extents.declaration_end(self.tokens, start, self._limit), reason)
        # Inside braces, text that cannot be a node makes the node around it opaque.
        if self.tokens.unpaired or place in (Place.HANDLE, Place.STREAM) or not extents.may_begin(self.tokens, start):
            raise reason
        if place is Place.PROGRAM:
            return self._opaque(place, extents.declaration_end(self.tokens, start, self._limit), reason)
        return self._opaque(place, extents.statement_end(self.tokens, start, self._limit, keys), reason)

    def _beginning_here(self, place: Place) -> list[Construct]:
        if by_keyword := CONSTRUCTS[place].get(self.tokens.bare(self.position)):
            return by_keyword
        unnamed = CONSTRUCTS[place].get(NO_KEYWORD, ())
        return [construct for construct in unnamed if self._begins(construct.syntaxes[0].clauses[0])]

    def _expect_next(self, place: Place, keys: Collection[str]) -> None:
        """A node that is followed by what cannot begin another has more to it than its syntax knows."""
        if self.peek().kind == "end" or self.at("}") or extents.may_begin(self.tokens, self.position):
            return
        if place in (Place.HANDLE, Place.STREAM) and self._beginning_here(place):
            return
        # After a form with no braces, a key that the step does not have may be the form's own.
        closed = self.peek().text in keys or self.tokens.bare(self.position - 1) == "}"
        if not (keys and self.tokens.is_key(self.position) and closed):
            raise self._unknown(place)

    def _unknown(self, place: Place) -> ParseError:
        token = self.peek()
        if place is Place.STEP and token.text == "use":
            return self.error("`use` is not valid inside a `step`; write it at flow level")
        if place is Place.STEP and self.tokens.is_word(self.position):
            return self.unsupported(f"`{token.text}` inside a step")
        if place is Place.PROGRAM and token.kind == "keyword":
            return self.unsupported(f"`{token.text}` as a declaration")
        if place is Place.PROGRAM:
            return self.expected("a declaration")
        if token.kind == "keyword":
            return self.unsupported(f"`{token.text}` as a statement")
        return self.expected("a statement or '}'")

    # A construct by its declared syntax.

    def _known(self, construct: Construct, syntax: Syntax) -> tree.Node:
        token = self.peek()
        if construct.jump is Jump.LOOP and not self._loops:
            raise self.error(f"`{token.text}` is only valid inside a `for` body")
        attributes: _Attributes = {}
        loops = self._loops
        if construct.runs is Runs.REPEATEDLY:
            self._loops += 1
        try:
            for clause in syntax.clauses:
                if not clause.optional or self._begins(clause):
                    self._clause(clause, construct, attributes)
            while unordered := next(filter(self._begins, syntax.unordered), None):
                self._clause(unordered, construct, attributes)
        finally:
            self._loops = loops
        for name, value in attributes.items():
            if isinstance(value, list):
                attributes[name] = tuple(value)
        return cast(type[tree.Node], construct.node)(line=token.line, **attributes)

    def _begins(self, clause: Clause) -> bool:
        first = clause.parts[0]
        if isinstance(first, Fields):
            return self.at("{")
        if isinstance(first, Slot):
            return first.shape.begins is not None and first.shape.begins(self)
        keyed = clause.parts[1:2] == (Keyword((":",)),)
        return self.at(*first.spellings) and (not keyed or self.at(":", ahead=1))

    def _clause(self, clause: Clause, construct: Construct, attributes: _Attributes) -> None:
        for part in clause.parts:
            if isinstance(part, Fields):
                self._fields(part, construct, attributes)
            elif isinstance(part, Slot):
                _fill(attributes, part, part.shape.read(self))
            elif part.required:
                self.expect(*part.spellings)
            else:
                self.accept(*part.spellings)

    def _fields(self, fields: Fields, construct: Construct, attributes: _Attributes) -> None:
        outer_limit = self._limit
        self._limit = self.tokens.after(self.position) - 1
        order = []
        try:
            self.expect("{")
            while not self.accept("}"):
                if fields.forms and not self.tokens.is_key(self.position):
                    # A form may hold a block with another step in it, which is one more level of the stack.
                    with self.nested("Blocks"):
                        form = self._node(fields.forms.shape.holds or Place.STEP, fields.slots)
                    attributes.setdefault(fields.forms.attribute, []).append(form)
                    order.append(fields.forms.attribute)
                else:
                    order.append(self._field(fields, construct, attributes))
                if fields.commas:
                    self.accept(",")
        finally:
            self._limit = outer_limit
        if "unknown" in order or (fields.forms and fields.forms.attribute in order):
            attributes["written_order"] = order

    def _field(self, fields: Fields, construct: Construct, attributes: _Attributes) -> str:
        """Read one field, and say which attribute it went to."""
        start = self.position
        if not self.tokens.is_word(start):
            raise self.expected("a word")
        slot = fields.slots.get(self.peek().text) or fields.slots.get(ANY_KEY)
        try:
            if slot is None:
                # Skipping it would turn a misspelt `where` into "every row".
                raise self.unsupported(f"the field {self.peek().text!r} of `{construct.keyword}`")
            _fill(attributes, slot, self._field_value(slot))
            return slot.attribute
        except ParseError as error:
            if self.tokens.unpaired:
                raise
            self.position = start
            stop = extents.field_end(self.tokens, start, self._limit)
            if fields.forms:
                # A form may stand between this field and the next.
                value_end = extents.field_at(self.tokens, start, self._limit).span.stop
                stop = extents.statement_end(self.tokens, value_end - 1, stop)
            attributes.setdefault("unknown", []).append(self._opaque(Place.FIELD, stop, error))
            return "unknown"

    def _field_value(self, slot: Slot) -> Any:
        if not slot.shape.entry:
            self.take()
            if slot.shape.colon:
                self.expect(":")
        value = slot.shape.read(self)
        if self.peek().kind == "symbol" and not self.at("}", ","):
            raise self.expected("a word")
        return value

    # Text that stays text.

    def _opaque(self, place: Place, stop: int, reason: ParseError) -> tree.Opaque:
        """The tokens from here to `stop`. Line breaks stay, and are indented by the brackets around them."""
        tokens = self.tokens
        start = self.position
        pieces: list[list[str]] = [[]]
        inner = []
        depth = 0
        while self.position < stop:
            index = self.position
            word = tokens.bare(index)
            if word in CLOSERS.values():
                depth = max(depth - 1, 0)
            if index > start and tokens.gap(index):
                pieces[-1].append("\n" + "  " * depth if tokens.starts_line(index) else " ")
            block = self._inner_block() if word == "{" and place is not Place.FIELD else None
            if block is not None:
                inner.append(block)
                pieces.append([])
                continue
            if word in CLOSERS:
                depth += 1
            pieces[-1].append(tokens.spelling(index))
            self.position = index + 1
        name = tokens.value(start + 1) if start + 1 < stop and tokens.is_word(start + 1) else ""
        text = tuple("".join(piece) for piece in pieces)
        # The tree outlives the parser, whose frames a traceback would keep.
        reason = reason.with_traceback(None)
        node = tree.Opaque(tokens.bare(start), place, text, tuple(inner), name, reason, line=tokens.line(start))
        self._spans[id(node)] = range(start, stop)
        return node

    def _inner_block(self) -> tree.Block | None:
        if self.tokens.unpaired or not extents.holds_statements(self.tokens, self.position):
            return None
        try:
            return self.block()
        except ParseError:
            return None


def _fill(attributes: _Attributes, slot: Slot, value: Any) -> None:
    if slot.shape.entry:
        attributes.setdefault(slot.attribute, []).append(value)
    else:
        attributes[slot.attribute] = value
