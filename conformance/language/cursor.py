"""A position in the tokens, and the grammar of words, types and expressions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from conformance.language import values
from conformance.language.errors import ParseError, Unsupported
from conformance.language.lexer import Token
from conformance.language.token_list import MAX_DEPTH, TokenList

T = TypeVar("T")


class TooDeep(Exception):
    """Carries an error past the parser's tolerance: the whole program is refused, not one node."""

    def __init__(self, error: ParseError) -> None:
        self.error = error


class Cursor:
    def __init__(self, tokens: TokenList) -> None:
        self.tokens = tokens
        self.position = 0
        self._depths = {"Blocks": 0, "Values": 0}

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens.token(self.position + ahead)

    def take(self) -> Token:
        token = self.peek()
        self.position += 1
        return token

    def at(self, *texts: str, ahead: int = 0) -> bool:
        token = self.peek(ahead)
        return token.kind != "string" and token.text in texts

    def accept(self, *texts: str) -> bool:
        if found := self.at(*texts):
            self.take()
        return found

    def expect(self, *texts: str) -> str:
        if not self.at(*texts):
            raise self.expected(" or ".join(map(repr, texts)))
        return self.take().text

    def error(self, message: str, token: Token | None = None) -> ParseError:
        token = token or self.peek()
        return ParseError(token.line, token.column, message)

    def expected(self, what: str) -> ParseError:
        token = self.peek()
        found = "the end of the file" if token.kind == "end" else f"{token.kind} {token.text[:40]!r}"
        return self.error(f"Expected {what}, found {found}")

    def unsupported(self, construct: str, token: Token | None = None) -> Unsupported:
        token = token or self.peek()
        return Unsupported(token.line, token.column, construct)

    @contextmanager
    def nested(self, what: str = "Values") -> Iterator[None]:
        if self._depths[what] >= MAX_DEPTH:
            raise TooDeep(self.error(f"{what} nest more than {MAX_DEPTH} deep; flatten the program"))
        self._depths[what] += 1
        try:
            yield
        finally:
            self._depths[what] -= 1

    def listed(self, brackets: str, item: Callable[[], T], *, commas: bool = True) -> tuple[T, ...]:
        """Items between two brackets. Commas between them are required, or else merely allowed."""
        self.expect(brackets[0])
        items = []
        while not self.accept(brackets[1]):
            items.append(item())
            if not self.accept(",") and commas and not self.at(brackets[1]):
                raise self.expected(f"',' or {brackets[1]!r}")
        return tuple(items)

    def name(self) -> str:
        if self.peek().kind != "name":
            raise self.expected("a name that is not a reserved word")
        return self.take().text

    def word(self) -> str:
        """Any one word, string or number, without its quotes."""
        if self.peek().kind in ("symbol", "end"):
            raise self.expected("a word")
        return self.take().text

    def dotted(self, separators: str = ".") -> str:
        text = self.word()
        while self.at(*separators):
            text += self.take().text + self.word()
        return text

    def number(self) -> values.Number:
        if self.peek().kind != "number":
            raise self.expected("a number")
        return values.Number(self.take().text)

    def integer(self) -> int:
        token = self.peek()
        if token.kind != "number" or "." in token.text or len(token.text) > 20:
            raise self.expected("a whole number of at most 20 digits")
        return int(self.take().text)

    def boolean(self) -> bool:
        return self.expect("true", "false") == "true"

    def literal(self) -> values.Text | values.Number | values.Bool | None:
        match self.peek().kind:
            case "string":
                return values.Text(self.take().text)
            case "number":
                return self.number()
            case "bool":
                return values.Bool(self.boolean())
        return None

    def scalar(self) -> values.Scalar:
        return self.literal() or values.Word(self.word())

    def type(self) -> values.Type:
        with self.nested():
            name, argument = "List", None
            if self.accept("["):
                argument = self.type()
                self.expect("]")
            else:
                name = self.name()
                if self.accept("<"):
                    argument = self.type()
                    self.expect(">")
            return values.Type(name, argument, self.accept("?"))

    def parameter(self, name: Callable[[], str]) -> values.Parameter:
        found = name()
        self.expect(":")
        return values.Parameter(found, self.type())

    def reference(self) -> values.Reference:
        name, fields = self.name(), []
        while self.at(".") and not self.at("(", ahead=2):
            self.take()
            fields.append(self._member_name())
        return values.Reference(name, tuple(fields))

    def _member_name(self) -> str:
        if self.peek().kind not in ("name", "keyword"):
            raise self.expected("a field name")
        return self.take().text

    def atom(self) -> values.Atom:
        if self.at("["):
            with self.nested():
                return values.ListOf(self.listed("[]", self.atom))
        return self.literal() or self.reference()

    def expression(self) -> values.Expression:
        # Operators are stacked, not recursed on, so only brackets use up the interpreter's stack.
        with self.nested():
            operands = [self._operand()]
            operators: list[str] = []
            while True:
                level = values.PRECEDENCE[self.peek().text] if self.at(*values.PRECEDENCE) else 0
                while operators and values.PRECEDENCE[operators[-1]] >= level:
                    right = operands.pop()
                    operands.append(values.Binary(operators.pop(), operands.pop(), right))
                if not level:
                    break
                operators.append(self.take().text)
                operands.append(self._operand())
        if self._depths["Values"] == 0 and _height(operands[0]) > MAX_DEPTH:
            # The text of a long chain is flat, so it can be kept as text. Only its tree would be too deep.
            raise self.error(f"Operators nest more than {MAX_DEPTH} deep; flatten the program")
        return operands[0]

    def _operand(self) -> values.Expression:
        prefixes = []
        while self.at("-", "not"):
            prefixes.append(self.take().text)
        if self.accept("("):
            value = self.expression()
            self.expect(")")
        else:
            value = self.atom()
        while self.at(".", "["):
            if self.take().text == "[":
                value = values.Index(value, self.expression())
                self.expect("]")
            else:
                name = self._member_name()
                value = values.Member(value, name, self.listed("()", self.expression) if self.at("(") else None)
        for operator in reversed(prefixes):
            value = values.Unary(operator, value)
        return value


def _height(expression: values.Expression) -> int:
    level, height = [expression], 0
    while level:
        level = [inner for outer in level for inner in values.operands(outer)]
        height += 1
    return height
