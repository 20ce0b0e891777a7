"""Figures of ``dnk.coexpression``."""
