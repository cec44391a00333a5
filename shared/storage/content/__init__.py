"""Articles, their votes, and the feeds that they came from."""
