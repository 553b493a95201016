"""What the user asks for beside the files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from conformance.files import read_text
from conformance.model.errors import InputError
from conformance.model.values import encodable
from conformance.programs.refusal import Refusal
from conformance.programs.world.schema import Schema


@dataclass(frozen=True)
class CheckOptions:
    args: Mapping[str, str] = field(default_factory=dict)
    """The text of each `--arg`, by name."""
    schema: Schema = field(default_factory=Schema)
    """That of `--sql`."""
    flow: str = ""
    """Empty for every flow."""
    for_snapshots: bool = False
    """Then system prompts are recorded, with no marker of ours in them, and a case needs no golden."""

    def chooses(self, flow: str) -> bool:
        return self.flow in ("", flow)


def read_schema(path: Path) -> Schema:
    """Raises `InputError`."""
    # Windows PowerShell writes `pg_dump > schema.sql` as UTF-16.
    sql = read_text(path, any_unicode=True)
    try:
        schema = Schema.read(sql, encodable(str(path)))
    except Refusal as refusal:
        raise InputError(refusal.message) from None
    if not schema:
        raise InputError(f"{path}: makes and fills no table.", "Check the path, and that the dump is not empty.")
    return schema
