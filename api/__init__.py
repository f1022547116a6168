"""Weighted automata over nested words, with machine-checked proofs.

>>> import onps
>>> onps.rank(onps.dyck(2), length=3).value
15
>>> onps.equivalent(onps.dyck(1), onps.dyck(2))
<not equivalent; they differ on: c2 r2>
"""

import lazy_loader

# The names are listed in `__init__.pyi`, and each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

__version__ = "0.1.0"
