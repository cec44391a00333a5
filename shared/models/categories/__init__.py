"""Classifiers that choose a category for each article of a general feed."""
