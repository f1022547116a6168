from .curves import (
    SLOTS as SLOTS,
    Profile as Profile,
    profile as profile,
    profile_document as profile_document,
)
from .plot import plot_profile as plot_profile
