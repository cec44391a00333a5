"""Records, errors, settings and times, which every layer uses."""
