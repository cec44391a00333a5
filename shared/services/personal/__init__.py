"""All that a reader can do with their own data, for routes, pages and commands alike."""
