"""The HTTP function: the JSON API, the site and the API reference."""
