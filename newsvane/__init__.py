"""The command, the local server and scheduler, and the demo."""

DEFAULT_PORT = 8000  # of the local server
