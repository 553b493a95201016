"""The fragment of AXON that the laws cover: its tree, a parser and a printer."""

from conformance.language.errors import ParseError, Unsupported
from conformance.language.lexer import RESERVED, Token, tokens
from conformance.language.parser import parse
from conformance.language.printer import render
from conformance.language.tree import Program

__all__ = ["RESERVED", "ParseError", "Program", "Token", "Unsupported", "parse", "render", "tokens"]
