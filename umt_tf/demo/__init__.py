"""A generated corpus that shows the method in minutes."""
