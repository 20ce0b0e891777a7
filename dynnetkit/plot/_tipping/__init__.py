"""Figures of ``dnk.tipping``."""
