"""Pairs of input and truth, and the scores that compare them."""
