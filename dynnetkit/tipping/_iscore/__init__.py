"""The inconsistency score (I-score; Chen et al. 2017). Start reading at ``iscore``."""
