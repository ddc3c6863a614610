"""Tasks beyond one class an item: several labels, and grades."""
