"""Scores and diagnostics."""
