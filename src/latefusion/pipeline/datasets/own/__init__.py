"""One module for each kind of a user's own data."""
