"""Each figure as a function of `Results`. `style` holds what they share."""
