"""An SVG badge: a row for each run, with its runtime and its status in words."""

from collections.abc import Sequence
from typing import Final
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from conformance.report.formats.run_report import RunReport
from conformance.report.text import count, inert

_COLOURS: Final = {"good": "#1a7f37", "bad": "#c62828", "warn": "#8a5a00"}
_HEIGHT, _GAP, _PADDING, _LETTER = 20, 3, 7, 6.6


def _message(run: RunReport) -> str:
    summary = run.summary
    if summary.run.sampled and summary.complete:
        return f"fuzz: {count(len(summary.findings), 'finding')}"
    # A bare "passed" on a README would be taken for a certificate.
    return f"passed {run.size}" if summary.status == "passed" else run.mark.word


def _width(texts: Sequence[str]) -> int:
    return round(max(map(len, texts)) * _LETTER) + 2 * _PADDING


def _field(svg: Element, text: str, x: int, y: int, width: int, colour: str) -> None:
    SubElement(svg, "rect", x=str(x), y=str(y), width=str(width), height=str(_HEIGHT), fill=colour)
    # A set length makes the text fit whichever font the viewer has.
    length = str(round(len(text) * _LETTER))
    SubElement(svg, "text", x=str(x + _PADDING), y=str(y + 14), fill="#fff", textLength=length).text = text


def render_badge(runs: Sequence[RunReport]) -> str:
    names, messages = [inert(run.name) for run in runs], [_message(run) for run in runs]
    left, right = _width(names), _width(messages)
    title = "; ".join(f"{name}: {message}" for name, message in zip(names, messages, strict=True))
    attributes = {
        "xmlns": "http://www.w3.org/2000/svg",
        "width": str(left + right),
        "height": str(len(runs) * (_HEIGHT + _GAP) - _GAP),
        "role": "img",
        "font-family": "DejaVu Sans Mono,Menlo,Consolas,monospace",
        "font-size": "11",
    }
    svg = Element("svg", attributes)
    SubElement(svg, "title").text = f"AXON conformance of {title}"
    for row, (run, name, message) in enumerate(zip(runs, names, messages, strict=True)):
        top = row * (_HEIGHT + _GAP)
        _field(svg, name, 0, top, left, "#3d444d")
        _field(svg, message, left, top, right, _COLOURS[run.mark.tone])
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"
