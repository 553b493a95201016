"""Editions: sets of cases and clauses that, once released, change only to correct a wrong result."""

from typing import Final

FIRST_EDITION: Final = 1
"""The edition of any stored file that names none."""
NEWEST_EDITION: Final = 2

FIRST_RELEASE: Final = "0.1.0"
"""The version of the suite behind any stored file that names none."""
