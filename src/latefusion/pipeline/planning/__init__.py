"""From the config to what each job needs. The Snakefile imports this, so it stays light."""
