"""The AXON language: its tree, a tolerant parser and a printer.

`tree` has the nodes, `constructs/` declares them, `scope` says which names they read and bind, `filters` reads
`where:`, `capabilities` what a program asks of a runner, and `rewrite` edits a program's text in place.
"""

from conformance.language.errors import ParseError, Unsupported
from conformance.language.lexer import RESERVED, Token, tokens
from conformance.language.parser import parse
from conformance.language.printer import render
from conformance.language.tree import Program

__all__ = ["RESERVED", "ParseError", "Program", "Token", "Unsupported", "parse", "render", "tokens"]
