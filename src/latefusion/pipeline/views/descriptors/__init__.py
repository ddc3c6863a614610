"""Hand-crafted views. Each module is one: its `describe` turns bytes (size, size, 3) into a vector."""
