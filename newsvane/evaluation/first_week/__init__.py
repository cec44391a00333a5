"""Plays a new site's first week through the real jobs, and measures the lists it serves."""
