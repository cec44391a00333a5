"""Trains the profiles on the votes of day-old articles."""
