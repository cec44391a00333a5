"""Groups articles about one event into a story."""
