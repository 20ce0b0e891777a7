"""WGCNA's stages, which ``modules`` chains.

In order: ``soft_threshold``, ``adjacency``, ``tom``, ``linkage``, ``tree_cut``, ``eigengenes``,
``trim_merge`` and ``hubs``.
"""
