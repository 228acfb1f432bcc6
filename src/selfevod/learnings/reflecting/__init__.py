"""Reflections on tasks, and the aggregate that sums them."""
