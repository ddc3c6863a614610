"""Users' tables. `reading` makes `Predictions` of them, `tables` gives named columns, and `output` writes.

A file passes through `formats` (its cells), `roles` (what its columns hold) and `joining` (its place among
the other files), and `truth` adds the true labels. Each step follows the numbered rules of docs/reading.md,
and raises `Ambiguous` where they leave several readings.
"""
