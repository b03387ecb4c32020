"""Ways to rank terms, and how far they agree."""
