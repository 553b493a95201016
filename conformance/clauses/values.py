"""Values are what the manual says. A runtime can get these wrong alike in every mode."""

from conformance.clauses.declaration import DISPATCH_LAW, golden_clause, manual

EVERYTHING = ("outcome", "tools", "prompts", "rows")

golden_clause(
    "values.unicode",
    "must",
    DISPATCH_LAW.with_page("step.md"),
    "Text outside ASCII in a string literal arrives unchanged.",
    pins=("tools", "prompts", "rows"),
)
golden_clause(
    "values.compare",
    "should",
    manual("total_expressions.md"),
    "A comparison of two names compares their values.",
    pins=EVERYTHING,
)
golden_clause(
    "values.bindings",
    "should",
    manual("flow.md, total_expressions.md"),
    "Parameters, `let`, interpolation, expressions and `return` give the values that the manual defines.",
    pins=EVERYTHING,
)
golden_clause(
    "values.control",
    "should",
    manual("flow.md"),
    "`if`, `for`, `break` and `continue` run just the nodes that they select.",
    pins=EVERYTHING,
)
golden_clause(
    "values.stores",
    "should",
    manual("axonstore.md"),
    "A store verb reads or changes just the rows that it names, with the values given, or else aborts.",
    pins=EVERYTHING,
    command_line=True,
)
golden_clause(
    "values.memory",
    "should",
    manual("memory.md"),
    "`recall` gives what `remember` last put there in this run.",
    pins=EVERYTHING,
)
