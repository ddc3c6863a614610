"""From bytes to a table of cells, or to named arrays."""
