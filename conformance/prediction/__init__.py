"""What the laws let us expect of a case, worked out by the reference interpreter with no I/O.

The fuzzer asks here for each program that it draws, and the reducer for each smaller case that it tries.
A prediction is only ever a case's golden, abort and walks. It is `judge` that holds a runtime to them.
"""


class Invalid(Exception):
    """A case is ill-scoped, races with itself or aborts by accident, so it may accuse no one."""
