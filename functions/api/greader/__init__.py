"""The Google Reader API, with which feed-reading apps sync. See docs/reference/google-reader.md."""
