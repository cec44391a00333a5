"""Categories for general feeds, and grouping articles into stories."""
