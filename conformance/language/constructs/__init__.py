"""Every construct of the language, each declared once.

`statements.py` and `declarations.py` hold those that have a class in the tree, and `unread.py` those that are known by
keyword alone. `construct.py` says what a declaration can state, `syntax.py` how its template is written, and
`shapes.py` which kinds of value it can hold. Parser, printer, scope rules, facts, features and the guard follow these.
"""
