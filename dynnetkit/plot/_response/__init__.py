"""Figures of a response in time."""
