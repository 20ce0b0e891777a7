"""Controls, text and page layout that all explorers share."""
