"""The `-k` option: pytest's expressions of words, `and`, `or` and `not`."""

from collections.abc import Callable

from conformance.model.errors import InputError


def matcher(expression: str) -> Callable[[str], bool]:
    """A test of whether a text has what the expression asks for, in any letter case."""
    from _pytest.mark.expression import Expression

    try:
        compiled = Expression.compile(expression)
    except SyntaxError as error:
        raise InputError(f"-k: column {error.offset}: {error.msg}.", "Join words with and, or, not.") from None
    return lambda text: compiled.evaluate(lambda word, /, **_: word.casefold() in text.casefold())
