"""Statistics on plain arrays, which several methods share."""
