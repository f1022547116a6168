from . import drawing as drawing, operations as operations, runtime as runtime
from .builders import (
    dyck as dyck,
    nest as nest,
    one_of as one_of,
    option as option,
    repeat as repeat,
    word as word,
)
from .constructions.unfolding import cut as cut
from .core.machine import Machine as Machine
from .core.transitions import Transition as Transition
from .errors import (
    AmbiguityWarning as AmbiguityWarning,
    InputError as InputError,
    LimitError as LimitError,
    OnpsError as OnpsError,
    UndecidedError as UndecidedError,
)
from .formats import load as load, save as save
from .grammars import grammar as grammar
from .reading import DocumentReading as DocumentReading
from .weights import semiring as semiring
from .words import Alphabet as Alphabet, Kind as Kind
