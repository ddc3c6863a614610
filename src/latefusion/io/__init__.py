"""Users' prediction files. `reading` turns them into `Predictions`, and `output` writes the answer.

Imports go one way: `formats`, `columns`, `matching`, then `files`, `reading` and `output`. All of them may
use `limits`, `messages` and `options`, which use none of them.
"""
