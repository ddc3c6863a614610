"""From bytes to a table of text. The workflow reads its tables here too, so no column's name is known."""
