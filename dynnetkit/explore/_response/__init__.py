"""The explorer of a whole transcriptome's response in time."""
