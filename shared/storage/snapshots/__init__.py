"""State that jobs derive and commit as blobs."""
