"""COSSY and iCOSSY (Saha et al. 2014, 2015). Start reading at ``cossy``."""
