"""Fetches the public corpora that the recipes name."""
