"""The command, the local server and scheduler, and the demo."""

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000  # of the local server
