"""What every route shares: routing, access, cookies, forms, headers and errors."""
