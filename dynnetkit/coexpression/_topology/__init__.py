"""The shape of a network: hard thresholds, network concepts, wider TOMs and maps."""
