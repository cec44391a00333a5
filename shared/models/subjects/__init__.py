"""The names, nouns and phrases by which a person would say what an article is about."""
