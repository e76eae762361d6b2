"""Writes a trained model in the forms that are shared and served."""
