"""The model of one reader: their events, the state derived from them, and their choices."""
