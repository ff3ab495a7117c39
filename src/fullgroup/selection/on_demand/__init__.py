"""Selectors and baselines without an outcome table: the reasoner is asked only about what they try."""
