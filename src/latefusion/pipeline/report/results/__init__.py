"""What every claim, table and figure is made from: our measurements and the papers' figures."""
