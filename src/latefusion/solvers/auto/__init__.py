"""Learning whom to trust, for `auto`, `stacking` and `dawid_skene`."""
