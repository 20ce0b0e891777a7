"""One reader for each format of expression data."""
