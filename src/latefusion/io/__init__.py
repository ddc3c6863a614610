"""Users' prediction files. `reading` turns them into `Predictions`, and `output` writes the answer."""
