"""Holographic memory as a predictor: its variants, its learnt codes, and tasks that test them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
