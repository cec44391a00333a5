"""Rankers: they take articles, votes and a time, and do no I/O."""
