"""Table, Blobs and Queue, and their two back ends."""
