"""The constructs that no spy can see run. We know them by their keyword alone, and read each as an `Opaque` node.

To give one a class, take its keyword out of this file and declare it in one of the modules beside it.
A keyword that is declared nowhere is read as well, but `check` refuses it.
"""

from conformance.language.constructs.construct import Place, Reach, keywords

_PROGRAM = (Place.PROGRAM,)

keywords("intent psyche witness session document window", places=_PROGRAM)
keywords("extension", places=_PROGRAM, ambient=True)

keywords("fabric manifest observe reconcile ensemble immune reflex heal", places=_PROGRAM, reach=Reach.SERVES)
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

# No release compiles these.
keywords("corroborate transact deliberate consensus", places=(Place.FLOW,), reach=Reach.OUTSIDE)
