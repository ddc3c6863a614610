"""From measurements to files. Imports go one way: results, claims, tables, figures, these modules."""
