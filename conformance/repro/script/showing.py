"""What each run did, beside what was expected."""

import hashlib
import os
import re
from typing import Any

from conformance.repro.script.mocks import Calls, parsed, spelt

WIDTH = 600


def say(text: str = "") -> None:
    """A runtime's text may hold anything, so what a terminal or a CI log would obey is spelt out."""
    shown = "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)
    # This is meant to be pasted into a bug report.
    shown = re.sub(r"(postgres(?:ql)?://[^\s:@/]*:)[^\s@]+@", r"\1<password>@", shown)
    print(re.sub(r"(?<=##)(?=(vso)?\[)|(?<=:)(?=:[a-z-]+( [^:]*)?::)", r"\\", shown))


def aspects_of(reply: "dict[str, Any]", calls: Calls, rows: Any, plan: Any) -> "dict[str, Any]":
    """All that was seen of one run, by the names under which it is shown."""
    seen = parsed(calls.shrunk(spelt({**reply, "rows": rows})))
    while isinstance(seen.get("result"), str) and parsed(seen["result"]) != seen["result"]:
        seen["result"] = parsed(seen["result"])
    model = [call for call in calls.seen if call["kind"] == "model" and not call["late"]]
    tools = [call for call in calls.seen if call["kind"] == "tools" and not call["late"]]
    seen["tools"] = [{"tool": call["tool"], "arguments": without_nulls(call["body"])} for call in tools]
    seen["prompts"] = [call["body"] for call in model]
    seen["turns"] = [[turn for turn in call.get("turns", []) if turn[0] != "system"] for call in model]
    systems = [" ".join(text for role, text in call.get("turns", []) if role == "system") for call in model]
    seen["system"] = systems
    seen["markers"] = [[marker for marker in plan["markers"] if marker in system] for system in systems]
    seen["sampling"] = [call.get("sampling") for call in model]
    seen["offered"] = [call.get("offered") for call in model]
    seen["rpc"] = [call["rpc"] for call in tools if "rpc" in call]
    seen["held"] = [call["held"] for call in calls.seen if "held" in call]
    seen["late"] = [call["body"] for call in calls.seen if call["late"]]
    return dict(seen)


def without_nulls(body: Any) -> Any:
    """An optional argument that was left out may be sent as null, or not at all."""
    return {key: value for key, value in body.items() if value is not None} if isinstance(body, dict) else body


def in_one_order(aspect: str, value: Any, plan: Any) -> Any:
    if aspect == "rows":
        return {table: sorted(rows, key=spelt) for table, rows in value.items()}
    if plan["has_par"] and aspect in ("tools", "prompts", "turns", "markers", "held"):
        return sorted(value, key=spelt)
    return value


def is_as_expected(aspect: str, expected: Any, actual: Any) -> bool:
    if aspect == "prompts" and len(expected) == len(actual):
        # A runtime may trim the text of an `ask`, or wrap it.
        return all(ask.strip() in actual[place] for place, ask in enumerate(expected))
    return spelt(expected) == spelt(actual)


def shortened(texts: "list[str]") -> "list[str]":
    """Long texts are shown from where they part, with a digest by which to tell them apart."""
    start = max(len(os.path.commonprefix(texts)) - 60, 0) if len(texts) > 1 else 0  # noqa: RUF071
    shown = []
    for text in texts:
        digest = hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()[:8]
        part = f"{'...' if start else ''}{text[start : start + WIDTH]}... ({len(text)} characters, {digest})"
        shown.append(text if len(text) <= WIDTH else part)
    return shown


def show_aspect(aspect: str, runs: "dict[str, dict[str, Any]]", plan: Any, whole: bool) -> None:
    """Runs that did the same share a row."""
    is_pinned = aspect in plan["expected"]
    is_due = is_pinned and plan["expected"][aspect] not in ([], {})
    if not is_due and not any(run.get(aspect) for run in runs.values()):
        return
    expected = in_one_order(aspect, plan["expected"][aspect], plan) if is_pinned else None
    labels: dict[str, list[str]] = {}
    for label, run in runs.items():
        actual = in_one_order(aspect, run[aspect], plan) if aspect in run else None
        if aspect not in run:
            text = "not reported"
        elif is_pinned and is_as_expected(aspect, expected, actual):
            text = "as expected"
        else:
            text = spelt(actual)
        labels.setdefault(text, []).append(label)
    rows = [("expected", spelt(expected))] if is_pinned else []
    rows += [(", ".join(names), text) for text, names in labels.items()]
    values = [text for _, text in rows if text not in ("not reported", "as expected")]
    short = dict(zip(values, values if whole else shortened(values)))  # noqa: B905 (older Pythons lack `strict`)
    say(plan["titles"][aspect])
    for label, text in rows:
        say(f"  {label:<{max(len(label) for label, _ in rows)}}  {short.get(text, text)}")


def show_runs(runs: "dict[str, dict[str, Any]]", plan: Any, everything: bool) -> None:
    aspects = list(plan["titles"]) if everything else plan["shown"]
    for aspect in aspects:
        if aspect != "wire":
            show_aspect(aspect, runs, plan, everything)
    for label, run in runs.items() if "wire" in aspects else ():
        say(f"the reply in {label}")
        lines = [line for line in run["wire"].splitlines() if line]
        if not everything:
            lines = [
                shortened([line])[0] for line in (lines if len(lines) < 60 else [*lines[:40], "...", *lines[-19:]])
            ]
        for line in lines:
            say(f"  | {line}")
