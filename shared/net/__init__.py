"""HTTP that checks each address before it connects."""
