"""`newsvane repair`: checks a whole store, and makes again whatever derived state is wrong."""
