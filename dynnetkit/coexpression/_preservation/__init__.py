"""Modules in a second data set: preservation, overlap, projection and connectivity."""
