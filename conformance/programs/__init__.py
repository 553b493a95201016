"""Any program as cases: cut off from the user's services, and given arguments and tables."""
