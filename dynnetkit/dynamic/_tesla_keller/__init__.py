"""TESLA (Ahmed and Xing 2009) and KELLER (Song et al. 2009), with their solver."""
