"""jActiveModules (Ideker et al. 2002): ``active``, with its ``score`` and ``search``."""
