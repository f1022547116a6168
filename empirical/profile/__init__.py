"""How large a machine some data needs: its overflow against the budgets B, D and K."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
