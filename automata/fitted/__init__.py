"""Probabilistic VPAs that are learned by counting, and kept in space linear in what was seen."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
