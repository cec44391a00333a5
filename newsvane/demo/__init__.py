"""The demo: runs every job on fictional feeds, with simulated readers."""
