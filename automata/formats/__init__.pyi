from .aalpy import from_aalpy as from_aalpy, to_aalpy as to_aalpy
from .openfst import from_pynini as from_pynini, to_pynini as to_pynini
from .storage import load as load, save as save
