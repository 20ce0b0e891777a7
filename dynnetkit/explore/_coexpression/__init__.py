"""The co-expression explorer."""
