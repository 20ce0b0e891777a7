"""Figures of ``dnk.subnetworks``."""
