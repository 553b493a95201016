"""The page for implementers says all that a certificate takes."""

import re

from conformance import shipped
from conformance.clauses import CERTIFIED_CLAUSES

PAGE = (shipped.PACKAGE.parent / "docs/implementing.md").read_text(encoding="utf-8")


def test_the_page_has_every_must():
    assert [
        name for name, clause in CERTIFIED_CLAUSES.items() if clause.level == "must" and f"`{name}`" not in PAGE
    ] == []


def test_its_first_adapter_passes(cli, tmp_path):
    guide = (shipped.PACKAGE.parent / "docs/guides/write-a-runtime.md").read_text(encoding="utf-8")
    for text, name in re.findall(r"```\w+\n(# my-runner/(\S+)\n.*?)```", guide, re.DOTALL):
        (tmp_path / name).write_text(text)
    done = cli("certify", "--runner", tmp_path, "-n", "1", "-k", "laws or branch-key or floor-admits or w004", "--json")
    assert (done.code, done.json["status"]) == (0, "passed")
