"""Tokens to a tree. Any text gives a `Program` or a `ParseError`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from conformance.language import tree
from conformance.language.cursor import Cursor
from conformance.language.errors import ParseError
from conformance.language.fields import ATTRIBUTES, FORMS
from conformance.language.lexer import Token

N = TypeVar("N")

_PLAIN: dict[str, type[tree.Declaration]] = {
    "tool": tree.Tool,
    "axonstore": tree.Store,
    "persona": tree.Persona,
    "anchor": tree.Anchor,
    "memory": tree.Memory,
    "budget": tree.Budget,
    "resource": tree.Resource,
    "axonendpoint": tree.Endpoint,
    "axpoint": tree.Endpoint,
}
_CONSTRAINTS = ("primary_key", "auto_increment", "identity", "not_null", "unique", "index")


def parse(source: str) -> tree.Program:
    return _Parser(source).program()


def find_flow(source: str, name: str) -> tree.Flow | None:
    """None also where the program is outside the fragment."""
    try:
        return parse(source).find(tree.Flow, name)
    except ParseError:
        return None


class _Parser(Cursor):
    _loops = 0

    def program(self) -> tree.Program:
        declarations = []
        while (token := self.peek()).kind != "end":
            declarations.append(replace(self.declaration(), line=token.line))
        return tree.Program(tuple(declarations))

    def declaration(self) -> tree.Declaration:
        if self.at(*_PLAIN):
            return self.braced(_PLAIN[self.take().text], self.name())
        if self.accept("type"):
            return self.record()
        if self.accept("corpus"):
            return self.corpus()
        if self.accept("flow"):
            return self.flow()
        if self.accept("run"):
            return self.run()
        if self.peek().kind == "keyword":
            raise self.unsupported(f"`{self.peek().text}` as a declaration")
        raise self.expected("a declaration")

    def record(self) -> tree.Record:
        name, bounds = self.name(), None
        if self.accept("("):
            low = self.number()
            self.expect("..")
            bounds = (low, self.number())
            self.expect(")")
        if self.at("where", "compliance"):
            raise self.unsupported(f"`{self.peek().text}` on a type")
        if not self.at("{"):
            return tree.Record(name, (), bounds)
        return tree.Record(name, self.listed("{}", lambda: self.parameter(self.name), commas=False), bounds)

    def corpus(self) -> tree.Corpus | tree.StoreCorpus:
        name = self.name()
        if not self.accept("from"):
            return self.braced(tree.Corpus, name)
        if self.at("mcp"):
            raise self.unsupported("`corpus from mcp`")
        self.expect("axonstore")
        return self.braced(tree.StoreCorpus, name)

    def flow(self) -> tree.Flow:
        name = self.name()
        parameters = self.listed("()", lambda: self.parameter(self.name))
        return tree.Flow(name, parameters, self.type() if self.accept("->") else None, self.block())

    def run(self) -> tree.Run:
        run = tree.Run(self.name(), self.listed("()", self.atom))
        while True:
            if self.accept("as", "with"):
                run = replace(run, persona=self.name())
            elif self.accept("constrained_by"):
                run = replace(run, anchors=self.listed("[]", self.name))
            elif self.at("effort", "output_to", "on_failure"):
                name = self.take().text
                self.expect(":")
                run = replace(run, settings=(*run.settings, tree.Setting(name, self.scalar())))
                if self.at("("):
                    raise self.unsupported(f"`{name}` with arguments")
            elif self.at("within"):
                raise self.unsupported("`run ... within`")
            else:
                return run

    def braced(self, kind: type[N], name: str, **values: Any) -> N:
        """A construct's `{ field: value ... }`, read as its entry in `FORMS` says."""
        self.expect("{")
        while not self.accept("}"):
            self.field(kind, values)
            if FORMS[kind].commas:
                self.accept(",")
        return self.build(kind, name, values)

    def build(self, kind: Callable[..., N], name: str, values: dict[str, Any]) -> N:
        return kind(name, **{key: tuple(v) if isinstance(v, list) else v for key, v in values.items()})

    def field(self, kind: type, values: dict[str, Any]) -> None:
        form, token = FORMS[kind], self.peek()
        name = self.word()
        if kind is tree.Navigate and name == "as":
            name = "output"
        if kind is tree.Step and name == "use":
            raise self.error("`use` is not valid inside a `step`; write it at flow level", token)
        if kind is tree.Store and name == "schema":
            if not self.at("{"):
                raise self.unsupported("a schema kept outside the program", token)
        elif not self.accept(":"):
            if kind is tree.Step:
                raise self.unsupported(f"`{name}` inside a step", token)
            raise self.expected("':'")
        if name in form.fields:
            values[ATTRIBUTES.get(name, name)] = getattr(self, form.fields[name])()
        elif name in form.settings:
            value = self.listed("[]", self.scalar) if self.at("[") else self.scalar()
            values.setdefault("settings", []).append(tree.Setting(name, value))
        elif kind in (tree.Persist, tree.Mutate):
            values.setdefault("values", []).append(tree.Assignment(name, self.scalar()))
        elif kind is tree.Budget and name in ("rate", "max"):
            values.setdefault("quotas", []).append(self.quota(name))
        else:
            # Skipping it would turn a misspelt `where` into "every row".
            raise self.unsupported(f"the field {name!r} of `{form.keyword}`", token)

    text = Cursor.word

    def words(self) -> tuple[str, ...]:
        return self.listed("[]", self.word)

    def key(self) -> str:
        return self.dotted(".-")

    def keys(self) -> tuple[str, ...]:
        return self.listed("[]", self.key)

    def parameters(self) -> tuple[tree.Parameter, ...]:
        return self.listed("{}", lambda: self.parameter(self.word))

    def effects(self) -> tuple[str, ...]:
        return self.listed("<>", lambda: self.dotted(":."))

    def action(self) -> tuple[str, ...]:
        action = self.word()
        if self.accept("("):
            detail = self.word()
            self.expect(")")
            return (action, detail)
        return (action, self.word()) if action in ("raise", "fallback") else (action,)

    def transport(self) -> str:
        transport = self.expect("json", "ndjson", "sse")
        if transport == "sse" and self.accept("("):
            transport += f"({self.expect('axon', 'openai', 'kimi', 'glm', 'anthropic')})"
            self.expect(")")
        return transport

    def columns(self) -> tuple[tree.Column, ...]:
        self.expect("{")
        columns = []
        while not self.accept("}"):
            name = self.word()
            self.expect(":")
            kind, constraints, default = self.word(), [], None
            while self.at(*_CONSTRAINTS, "default") and not self.at(":", ahead=1):
                if self.accept("default"):
                    default = self.scalar()
                else:
                    constraints.append(self.take().text)
            columns.append(tree.Column(name, kind, tuple(constraints), default))
        return tuple(columns)

    def relations(self) -> tuple[tree.Relation, ...]:
        return self.listed("[]", self.relation, commas=False)

    def relation(self) -> tree.Relation:
        kind = self.word()
        self.expect("(")
        source = self.word()
        self.expect(",")
        target = self.word()
        self.expect(",")
        weight = self.number()
        self.expect(")")
        return tree.Relation(kind, source, target, weight)

    def projection(self) -> tree.Projection:
        return tree.Projection(self.word(), self.listed("()", self.word))

    def quota(self, kind: str) -> tree.Quota:
        limit = self.integer()
        self.expect("per")
        period = self.expect("second", "minute", "hour", "day")
        for text in ("on", "Tool", "("):
            self.expect(text)
        tool = self.word()
        self.expect(")")
        return tree.Quota(kind, limit, period, tool)

    def block(self) -> tree.Block:
        with self.nested("Blocks"):
            self.expect("{")
            statements = []
            while not self.accept("}"):
                statements.append(self.statement())
            return tuple(statements)

    def statement(self) -> tree.Statement:
        token = self.peek()
        if token.kind != "keyword":
            raise self.expected("a statement or '}'")
        read = getattr(self, f"read_{token.text}", None)
        if read is None:
            raise self.unsupported(f"`{token.text}` as a statement")
        statement: tree.Statement = read(self.take())
        return replace(statement, line=token.line)

    def read_step(self, _: Token) -> tree.Step:
        return self.braced(tree.Step, self.name(), persona=self.word() if self.accept("use") else None)

    def read_use(self, _: Token) -> tree.Use:
        tool = self.word()
        if self.at("("):
            return tree.Use(tool, self.listed("()", self.argument))
        return tree.Use(tool, on=self.scalar() if self.accept("on") else None)

    def argument(self) -> tree.Argument:
        name = self.word()
        self.expect("=")
        return tree.Argument(name, self.atom())

    def read_navigate(self, _: Token) -> tree.Navigate:
        corpus = self.word()
        if self.at("{"):
            return self.braced(tree.Navigate, corpus)
        if not self.at(":", ahead=1):
            raise self.expected("'{' and a query")
        values: dict[str, Any] = {}
        while self.at(":", ahead=1):
            self.field(tree.Navigate, values)
        return self.build(tree.Navigate, corpus, values)

    def store_verb(self, kind: type[N], store: str, **values: Any) -> N:
        return self.braced(kind, store, **values) if self.at("{") else self.build(kind, store, values)

    def read_persist(self, _: Token) -> tree.Persist:
        self.accept("into")
        return self.store_verb(tree.Persist, self.word())

    def read_retrieve(self, _: Token) -> tree.Retrieve:
        self.accept("from")
        store = self.word()
        where = self.word() if self.accept("where") else None
        return self.store_verb(tree.Retrieve, store, where=where, alias=self.after("as"))

    def read_mutate(self, _: Token) -> tree.Mutate:
        return self.store_verb(tree.Mutate, self.name())

    def read_purge(self, _: Token) -> tree.Purge:
        return self.store_verb(tree.Purge, self.name())

    def after(self, keyword: str) -> str | None:
        return self.word() if self.accept(keyword) else None

    def read_remember(self, _: Token) -> tree.Remember:
        return tree.Remember(self.literal() or tree.Reference(self.word()), self.after("in"))

    def read_recall(self, _: Token) -> tree.Recall:
        return tree.Recall(self.word(), self.after("from"))

    def read_let(self, _: Token) -> tree.Let:
        name = self.word()
        annotation = self.type() if self.accept(":") else None
        self.expect("=")
        return tree.Let(name, self.expression(), annotation)

    def read_if(self, _: Token) -> tree.If:
        condition, then = self.expression(), self.arm()
        if not self.accept("else"):
            return tree.If(condition, then)
        if self.at("if"):
            raise self.unsupported("`else if` (write `else { if ... }`)")
        return tree.If(condition, then, self.arm())

    def arm(self) -> tree.Block:
        if not self.accept("->"):
            return self.block()
        with self.nested("Blocks"):
            return (self.statement(),)

    def read_for(self, _: Token) -> tree.For:
        variable = self.name()
        self.expect("in")
        source = self.reference()
        self._loops += 1
        body = self.block()
        self._loops -= 1
        return tree.For(variable, source, body)

    def read_break(self, token: Token) -> tree.Break | tree.Continue:
        if not self._loops:
            raise self.error(f"`{token.text}` is only valid inside a `for` body", token)
        return tree.Break() if token.text == "break" else tree.Continue()

    read_continue = read_break

    def read_return(self, _: Token) -> tree.Return:
        value = self.atom()
        if self.at(*tree.PRECEDENCE, "[", "."):
            raise self.unsupported("an expression after `return` (bind it with `let` first)")
        return tree.Return(value)

    def read_par(self, _: Token) -> tree.Par:
        return tree.Par(self.block())

    def read_hibernate(self, _: Token) -> tree.Hibernate:
        self.accept("until")
        return tree.Hibernate(self.word(), self.take().text if self.peek().kind == "duration" else None)
