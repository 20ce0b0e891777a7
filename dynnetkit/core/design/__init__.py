"""The study's design: the scale of its values, and its subjects, groups, control and batches."""
