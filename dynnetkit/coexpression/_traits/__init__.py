"""Module–trait relationships, gene significance, survival and hub screening."""
