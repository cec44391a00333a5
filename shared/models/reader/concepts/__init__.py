"""A reader's interests as WordNet concepts, after Su, Zuo and Wang (2014)."""
