"""Ours: a lexical bridge from an auxiliary language to a related target."""
