"""How much work a recipe is, how fast a machine does it, and the rules of `--minutes`."""
