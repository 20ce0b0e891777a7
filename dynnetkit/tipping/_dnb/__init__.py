"""The dynamic network biomarker (DNB; Chen et al. 2012), and its two indices."""
