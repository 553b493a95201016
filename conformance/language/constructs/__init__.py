"""Every construct of the language, each declared once.

    statements, declarations    those that the laws speak of
    cognition                   `reason`, `forge`, agents, mandates and their kin
    events                      effects, streams, channels and daemons
    analysis                    dataspaces, document trees, formulas and simulations
    guards                      shields, stamps and credentials
    unread                      those that are known by keyword alone

`construct.py` says what a declaration can state, `syntax.py` how its template is written, and `shapes.py` which kinds
of value it can hold. Parser, printer, scope rules, capabilities, facts, features and the guard follow these.
"""
