"""The default back end: SQLite and a folder."""
