"""The analysis of an article on its arrival."""
