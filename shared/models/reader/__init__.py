"""The model of one reader: their events, the state that these build up, and their choices."""
