"""Each table as a function of `Results`. `table` holds the type, and `formats` writes it."""
