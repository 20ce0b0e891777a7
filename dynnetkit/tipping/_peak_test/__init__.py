"""Is a peak an early warning? The test that ``iscore`` and ``dnb`` share. Start at ``shuffles``."""
