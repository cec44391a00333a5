"""Imports articles from users' CSV and JSON files, and exports them."""
