from .blocks import HankelBlock as HankelBlock, hankel_block as hankel_block
from .certificates import is_about as is_about
from .equivalence import Equivalence as Equivalence, equivalent as equivalent
from .inclusion import Inclusion as Inclusion, included as included
from .loci import Drop as Drop, Locus as Locus
from .ranks import Rank as Rank, lower_bounds as lower_bounds, rank as rank
from .realisation import realise as realise
from .reduction import Reduction as Reduction, reduce as reduce
