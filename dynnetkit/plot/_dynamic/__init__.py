"""Figures of ``dnk.dynamic``."""
