"""The HTML report: one file that needs no network."""

from conformance.report.formats.page.document import render_page

__all__ = ["render_page"]
