"""Use cases: all that routes, pages and commands call."""
