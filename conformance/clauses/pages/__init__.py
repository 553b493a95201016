"""What the manual promises beyond the two laws, page by page. Importing this package declares the clauses."""

from conformance.clauses.pages import channels, dataspaces, expressions, guards, instruments, stores

__all__ = ["channels", "dataspaces", "expressions", "guards", "instruments", "stores"]
