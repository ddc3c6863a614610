"""Each figure as a function of `Results`. `style` and `looks` hold what they share."""
