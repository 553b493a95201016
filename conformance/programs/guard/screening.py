"""What the guard refuses or leaves out, in the declarations that name no service."""

from typing import Final

from conformance.corpus.addresses import PROSE, is_address, without_passwords
from conformance.language import ParseError, tree
from conformance.language.constructs.construct import CONSTRUCTS, Place, Reach
from conformance.language.extents import field_at
from conformance.language.lexer import quote
from conformance.language.parser import parse_source
from conformance.language.rewrite import Rewrite
from conformance.language.token_list import TokenList
from conformance.programs.guard.policy import Policy
from conformance.programs.refusal import Refusal, not_axon

WITHOUT_IT: Final = "Check a copy without it."

_NEVER_HIDDEN: Final = ("tool", "axonstore", "resource", "daemon", "axonendpoint", "axpoint", "observe")
"""Beside what is refused outright: the keywords that are harmful even with no body after them."""
_CLAUSES: Final = {
    "type": ("compliance", "identifier", "where"),
    "run": ("as", "with", "within", "constrained_by", "on_failure", "output_to", "effort"),
}
"""For the declarations that need no body, what may follow the name."""
_BEFORE_TEXT: Final = ("on", "with", "remember", "recall")
_FILE_FIELDS: Final = (("run", "output_to"), ("flow", "output_to"), ("document", "template"))


def _reach(word: str, place: Place) -> Reach | None:
    """None for a word that begins no construct there."""
    constructs = CONSTRUCTS[place].get(word)
    return constructs[0].reach if constructs else None


def _holds_declarations(word: str) -> bool:
    constructs = CONSTRUCTS[Place.PROGRAM].get(word, ())
    return any(construct.node and issubclass(construct.node, tree.Know) for construct in constructs)


def follows_a_key(tokens: TokenList, index: int) -> bool:
    """Whether a word is a value or a member's name, and so cannot begin anything."""
    return tokens.bare(index - 1) in (":", ".", "=")


class Screening:
    """One program on its way through the guard. Raises `Refusal` unless we know each of its declarations."""

    def __init__(self, source: str) -> None:
        try:
            self.parsed = parse_source(source)
        except ParseError as error:
            raise not_axon(error) from None
        self.tokens = self.parsed.tokens
        if self.tokens.unpaired:
            raise not_axon(self.tokens.unpaired)
        self.rewrite = Rewrite(self.tokens)
        self.notes: list[str] = []
        everything = self.parsed.program.all(tree.Declaration)
        self.declarations = [found for found in everything if not isinstance(found, tree.Know)]
        for declaration in self.declarations:
            self._admit(declaration)

    def title(self, declaration: tree.Declaration) -> str:
        start = self.parsed.span(declaration).start
        return f"`{self.tokens.value(start)} {self.tokens.value(start + 1)}`"

    def refusal(self, declaration: tree.Declaration, cause: str, hint: str = WITHOUT_IT) -> Refusal:
        return Refusal(f"{self.title(declaration)} {cause}.", hint, line=declaration.line)

    def leave_out(self, declaration: tree.Declaration) -> None:
        self.rewrite.delete(self.parsed.span(declaration))
        self.notes.append(f"{self.title(declaration)} was left out")

    def _admit(self, declaration: tree.Declaration) -> None:
        tokens, construct = self.tokens, declaration.construct
        span, body = self.parsed.span(declaration), self.parsed.body(declaration)
        start = span.start
        if construct.keyword == "corpus" and tokens.bare(start + 2) == "from" and tokens.bare(start + 3) != "axonstore":
            raise self._unwelcome(start + 3)
        named = len(span) > 1 and tokens.is_word(start + 1) and tokens.bare(start + 1)
        if construct.reach is Reach.OUTSIDE or not named or (construct.keyword == "run" and body is not None):
            raise self._unwelcome(start)
        if construct.reach is Reach.WIRED and body is not None and body.start != start + 3:
            body = None
        if body is None and (construct.reach is Reach.WIRED or construct.keyword == "flow"):
            cause = f"`{construct.keyword}` has no body here."
            raise Refusal(cause, "Correct it.", line=declaration.line, blocker="not_compiled")
        # Had we been able to read it, we would have been given what it holds.
        if _holds_declarations(construct.keyword):
            raise self._unwelcome(start)
        head = range(start + 2, span.stop if body is None else body.start - 1)
        self._admit_head(head)
        if construct.keyword in _CLAUSES:
            self._admit_clauses(head, _CLAUSES[construct.keyword])

    def _admit_head(self, head: range) -> None:
        """Between the name and the body, a runtime may take a keyword for the start of the next declaration."""
        tokens = self.tokens
        index = head.start
        while index < head.stop:
            word = tokens.bare(index)
            suspect = _reach(word, Place.PROGRAM) not in (None, Reach.OURS) or _holds_declarations(word)
            if suspect and (tokens.bare(index - 1), word) != ("from", "axonstore"):
                raise self._unwelcome(index)
            index = tokens.after(index)

    def _admit_clauses(self, head: range, clauses: tuple[str, ...]) -> None:
        """The parser would keep an unknown clause as text, and it might name a service."""
        tokens = self.tokens
        index = head.start
        while index < head.stop:
            word = tokens.bare(index)
            if word not in ("(", *clauses):
                raise self._unwelcome(index)
            if word == "where":
                # An expression runs up to the body.
                return
            if word != "(":
                index += 2 if tokens.is_key(index) else 1
            # `on_failure: raise Name` is the one clause with two words.
            if tokens.bare(index) == "raise":
                index += 1
            index = tokens.after(index)

    def _is_harmful(self, index: int) -> bool:
        word = self.tokens.bare(index)
        return word in _NEVER_HIDDEN or _reach(word, Place.PROGRAM) is Reach.OUTSIDE

    def _unwelcome(self, index: int) -> Refusal:
        """The refusal of a construct that we know of, or of one that we do not."""
        keyword = self.tokens.bare(index)
        title = keyword or "a string"
        if self.tokens.kind(index + 1) == "name":
            title = f"{keyword} {self.tokens.bare(index + 1)}"
        known = CONSTRUCTS[Place.PROGRAM].get(keyword)
        if known and known[0].danger:
            cause = f"`{title}` {known[0].danger}, and cannot be pointed at our spies."
        else:
            cause = f"`{title}` is not a construct that we know in this place, so it might reach a real service."
        hint = "Check a copy with the module's declarations pasted in." if keyword == "import" else WITHOUT_IT
        return Refusal(cause, hint, line=self.tokens.line(index))

    def refuse_hidden_declarations(self, declaration: tree.Declaration) -> None:
        """A runtime may see a declaration where we see a body: in `know { }`, or after a brace taken for a value."""
        tokens = self.tokens
        for index in self.parsed.span(declaration)[2:]:
            named = tokens.is_word(index + 1)
            reaches_out = _reach(tokens.bare(index), Place.PROGRAM) not in (None, Reach.OURS)
            if reaches_out and named and tokens.bare(index + 2) in ("{", "(", "from"):
                raise self._unwelcome(index)
            begun = named or tokens.bare(index + 1) in ("@", "(")
            if self._is_harmful(index) and begun and not follows_a_key(tokens, index):
                raise self._unwelcome(index)

    def screen_text(self, declaration: tree.Declaration, policy: Policy) -> None:
        """Go through a declaration that names no service, for the addresses and files that it may name all the same."""
        tokens, keyword = self.tokens, declaration.construct.keyword
        span = self.parsed.span(declaration)
        statements = {self.parsed.span(node).start: node for node in tree.contents(declaration)}
        flow_body = self.parsed.body(declaration) if keyword == "flow" else None
        index = span.start + 2
        while index < span.stop:
            following = index + 1
            if tokens.bare(index + 1) == ":":
                if (keyword, tokens.value(index)) in _FILE_FIELDS:
                    following = self._drop_file(declaration, index)
            elif tokens.kind(index) == "string":
                self._string(declaration, index, policy)
            elif flow_body and index in flow_body:
                following = self._word_in_flow(index, statements.get(index))
            index = following

    def _string(self, declaration: tree.Declaration, index: int, policy: Policy) -> None:
        text = self.tokens.value(index)
        prose = declaration.construct.keyword in PROSE and self.tokens.bare(index - 1) != "ingest"
        if is_address(text) and not prose:
            raise Refusal(f"{self.title(declaration)} names an address.", WITHOUT_IT, line=self.tokens.line(index))
        if not policy.case and without_passwords(text) != text:
            self.rewrite.replace_token(index, quote(without_passwords(text)))

    def _drop_file(self, declaration: tree.Declaration, key: int) -> int:
        field = field_at(self.tokens, key, self.parsed.span(declaration).stop)
        if not field.value or self.tokens.bare(field.span.stop - 1) == "}":
            raise self._unwelcome(key)
        self.rewrite.delete(field.span)
        self.notes.append(f"{self.title(declaration)} ran without the file in its `{field.key}`")
        return field.span.stop

    def _word_in_flow(self, index: int, statement: tree.Node | None) -> int:
        """Look at one word, with the statement that it begins if it does, and say where to go on."""
        tokens = self.tokens
        word = tokens.bare(index)
        if _reach(word, Place.FLOW) is Reach.SERVES and tokens.is_word(index + 1) and not follows_a_key(tokens, index):
            if statement is None or len(self.parsed.span(statement)) < 2:
                raise self._unwelcome(index)
            self.rewrite.delete(self.parsed.span(statement))
            self.notes.append(f"the `{word}` on line {statement.line} was left out")
            return self.parsed.span(statement).stop
        if word == "quant" and tokens.bare(index + 1) == "(":
            self._use_the_simulator(index)
        # No verb that we know takes an address straight after it.
        addressed = tokens.kind(index + 1) == "string" and is_address(tokens.value(index + 1))
        if addressed and tokens.kind(index) == "name" and word not in _BEFORE_TEXT:
            raise self._unwelcome(index)
        return index + 1

    def _use_the_simulator(self, quant: int) -> None:
        tokens = self.tokens
        for index in range(quant, tokens.after(quant + 1)):
            if tokens.is_key(index) and tokens.value(index) == "backend" and tokens.value(index + 2) != "quant_sim":
                self.rewrite.replace_token(index + 2, "quant_sim")
                self.notes.append(f"the `quant` on line {tokens.line(quant)} ran on the simulator")
