"""The tipping-point explorer."""
