"""What runs an explorer: stages, their cache and scheduler, views and downloads."""
