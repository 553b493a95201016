"""The bench: a runtime between our spies and our database, on which cases are observed."""
