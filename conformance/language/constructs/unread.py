"""The constructs that we know by their keyword alone. Each is read as an `Opaque` node.

To give one a class, take its keyword out of this file and declare it in `statements.py` or `declarations.py`.
A keyword that is in none of the three is read as well, but `check` refuses it.
"""

from conformance.language.constructs.construct import Place, Reach, keywords

_PROGRAM = (Place.PROGRAM,)
_FLOW = (Place.FLOW,)
_STEP = (Place.STEP,)

keywords("context intent agent shield mandate compute lambda ots psyche effect observable", places=_PROGRAM)
keywords("witness session document window", places=_PROGRAM)
keywords("channel credential dataspace", places=_PROGRAM, server_wide=True)
keywords("lease", places=_PROGRAM, attaches_to="resource", server_wide=True)
keywords("attest", places=_PROGRAM, attaches_to="type")
keywords("extension", places=_PROGRAM, ambient=True)

keywords("cache", places=_PROGRAM, reach=Reach.WIRED, ambient=True)
keywords("pix", places=_PROGRAM, reach=Reach.WIRED)
keywords("scope", places=_PROGRAM, reach=Reach.WIRED, server_wide=True)

keywords("daemon", places=_PROGRAM, reach=Reach.SERVES, ambient=True, acts_alone=True)
keywords("cors fabric manifest observe reconcile ensemble immune reflex heal", places=_PROGRAM, reach=Reach.SERVES)
keywords("topology component view ledger", places=_PROGRAM, reach=Reach.SERVES)

keywords("import", places=_PROGRAM, reach=Reach.OUTSIDE, danger="reads other files", ambient=True, acts_alone=True)
keywords("upstream", places=_PROGRAM, reach=Reach.OUTSIDE, danger="dials a vendor")
keywords("voice", places=_PROGRAM, reach=Reach.OUTSIDE, danger="dials speech vendors")
keywords("socket", places=_PROGRAM, reach=Reach.OUTSIDE, danger="talks to a peer")
keywords("notify", places=_PROGRAM, reach=Reach.OUTSIDE, danger="sends messages to people")
keywords("deliver", places=_PROGRAM, reach=Reach.OUTSIDE, danger="writes to another system")
keywords("mcp", places=_PROGRAM, reach=Reach.OUTSIDE, danger="calls an MCP server of its own")
keywords("synth", places=_PROGRAM, reach=Reach.OUTSIDE, danger="writes and runs code")
keywords("savant", places=_PROGRAM, reach=Reach.OUTSIDE, danger="works on by itself")

keywords("refine forge handle resume abort forward ingest focus associate aggregate explore grad", places=_FLOW)
keywords("declassify emit discover mint rotate run quant yield warden", places=_FLOW)
keywords("publish", places=_FLOW, attaches_to="channel")
keywords("compute", places=_FLOW, compiled_as=("compute_apply",))
keywords("listen", places=_FLOW, reach=Reach.SERVES)
keywords("daemon corroborate transact deliberate consensus", places=_FLOW, reach=Reach.OUTSIDE)

keywords("probe reason validate weave drill trail perform", places=_FLOW + _STEP)
keywords("stream", places=_FLOW + _STEP, compiled_as=("stream_block",))
keywords("mandate", places=_FLOW + _STEP, compiled_as=("mandate_apply",))
keywords("lambda", places=_FLOW + _STEP, compiled_as=("lambda_data_apply",))
keywords("ots", places=_FLOW + _STEP, compiled_as=("ots_apply",))
keywords("shield", places=_FLOW + _STEP, compiled_as=("shield_apply",))
keywords("use_tool", places=_STEP)
