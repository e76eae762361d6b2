"""The algorithms, the objectives and the loop that runs them."""
