"""How any table, figure, verdict and page is written. It names no experiment."""
