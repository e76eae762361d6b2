"""The tables and plots of the notebooks."""
