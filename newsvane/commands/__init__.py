"""One module for each command. Slow imports are inside functions, so that --help stays quick."""
