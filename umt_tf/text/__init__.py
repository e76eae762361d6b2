"""Normalisation, the vocabulary and sentences."""
