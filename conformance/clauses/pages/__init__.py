"""What the manual promises beyond the two laws, page by page. Importing this package declares the clauses."""
