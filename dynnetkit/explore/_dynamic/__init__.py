"""The explorer of dynamic networks."""
