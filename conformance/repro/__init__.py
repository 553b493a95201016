"""A bug away from the bench: in a script to attach to a bug report, or under its maintainer's debugger.

For the script, all that the suite knows is worked out beforehand into a `plan`: the environment, the requests, and
each answer of the spies, byte for byte. `script` holds the code that plays such a plan, and knows no delivery and no
clause. For a debugger, `standing` keeps the real spies up.
"""
