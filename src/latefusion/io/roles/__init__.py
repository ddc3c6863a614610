"""What the columns or arrays of one file hold."""
