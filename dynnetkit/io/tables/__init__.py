"""Delimited text and spreadsheets: every table-like format is parsed here."""
