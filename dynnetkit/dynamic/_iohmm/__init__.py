"""The input-output hidden Markov model of DREM (Ernst et al. 2007)."""
