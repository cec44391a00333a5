"""Signing in, moderating readers, and exporting or erasing their data."""
