"""Backs up a whole store to one file, and restores it."""
