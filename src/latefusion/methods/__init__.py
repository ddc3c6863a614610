"""One estimator a file. `table` lists them, and `base` holds what they share."""
