"""Which column is the item, the model, the label or a score."""
