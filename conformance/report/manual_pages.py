"""The clauses that hold a runtime to the manual beyond the two laws, by the page that each comes from."""

from collections import defaultdict
from collections.abc import Iterable

from conformance.clauses import CLAUSES


def page_of(clause: str) -> str:
    """Empty for a must, and for a clause whose source is no page. Of several pages, the first is the clause's own."""
    declared = CLAUSES[clause]
    page = declared.source.text.partition(",")[0]
    is_a_promise = declared.source.law == "manual" and declared.level != "must" and page.endswith(".md")
    return page if is_a_promise else ""


def of_the_laws(clauses: Iterable[str]) -> list[str]:
    """Those that are shown first, in the order given."""
    return [clause for clause in clauses if not page_of(clause)]


def by_page(clauses: Iterable[str]) -> dict[str, list[str]]:
    """The others, with the pages in alphabetical order."""
    pages = defaultdict(list)
    for clause in clauses:
        if page := page_of(clause):
            pages[page].append(clause)
    return dict(sorted(pages.items()))
