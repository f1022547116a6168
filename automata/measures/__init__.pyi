from .distances import Distance as Distance, distance as distance
from .expectations import Expectations as Expectations, expect as expect
from .generating import Series as Series, series as series
