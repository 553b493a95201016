"""From failures to bugs: recheck, reduce, group, and tell the known from the new.

All of it works on any `Case`, and compares bugs by their `Signature`. It drives no runtime itself: where a
case has to run, the caller passes a function that runs it.
"""
