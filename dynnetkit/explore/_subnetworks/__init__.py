"""The explorer of context-specific subnetworks."""
