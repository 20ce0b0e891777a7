"""What several dynamic models share."""
