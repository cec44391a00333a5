"""What each reader cares about, and the personal list that follows from it."""
