"""How a missing value is often spelt. It decides how cells are read, so fingerprints must follow it."""

NO_VALUE = ("na", "n/a", "#n/a", "<na>", "nan", "none", "null", "?", "-", "--")
