"""The arguments and tables that a flow needs, worked out from its program."""
