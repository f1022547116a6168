from .automata import (
    Alphabet as Alphabet,
    InputError as InputError,
    LimitError as LimitError,
    Machine as Machine,
    OnpsError as OnpsError,
    UndecidedError as UndecidedError,
    cut as cut,
    dyck as dyck,
    grammar as grammar,
    load as load,
    nest as nest,
    one_of as one_of,
    operations as operations,
    option as option,
    repeat as repeat,
    save as save,
    semiring as semiring,
    word as word,
)
from .automata.algebra import (
    equivalent as equivalent,
    hankel_block as hankel_block,
    included as included,
    rank as rank,
    realise as realise,
    reduce as reduce,
)
from .automata.checker import check as check
from .automata.drawing import draw as draw
from .automata.learning import learn as learn, learn_spectral as learn_spectral
from .automata.measures import distance as distance, expect as expect, series as series
from .automata.prediction import (
    Mask as Mask,
    Predictor as Predictor,
    best_run as best_run,
    best_runs as best_runs,
    mass as mass,
    sample as sample,
)
from .automata.weights import Field as Field, Semiring as Semiring, check_laws as check_laws
from .empirical.fitting import fit as fit
from .empirical.profile import profile as profile
from .empirical.readers import Document as Document, read as read
from .empirical.sampling import sample_documents as sample_documents
from .empirical.scanning import scan as scan
from .empirical.scoring import score as score, symbols_of as symbols_of
from .empirical.training import train as train
from .empirical.writing import to_document as to_document
from .formal.events import Event as Event
from .formal.model import ONPS as ONPS, Step as Step
from .formal.registers import Discipline as Discipline, canonicalize as canonicalize
from .proofs.names import prove_discipline as prove_discipline
from .proofs.runner import verify as verify

__version__: str
