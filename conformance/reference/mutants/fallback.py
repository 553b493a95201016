"""The generic completion that a faulty executor falls back on."""

from conformance.reference.context import Context


def completion(context: Context, prompt: str) -> str:
    pieces = context.ports.model.reply([{"role": "user", "content": prompt}], [])
    return "".join(piece for piece in pieces if isinstance(piece, str))
