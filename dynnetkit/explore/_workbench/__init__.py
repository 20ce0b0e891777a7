"""The served app: a home page, a data page, and every explorer on the data chosen there."""
