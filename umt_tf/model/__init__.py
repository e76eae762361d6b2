"""The Transformer: forward passes only."""
