"""What the estimators share: the base class, deciding labels, tuning and saving."""
