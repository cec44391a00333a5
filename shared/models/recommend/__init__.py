"""Orders the candidates for one reader's personal list."""
