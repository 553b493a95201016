"""What the suite offers, read from its declarations, and the documents that are derived from that."""
