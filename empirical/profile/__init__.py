"""How large a machine some data needs: its overflow against the budgets B, D and K."""

from onps.empirical.profile.curves import SLOTS, Profile, profile, profile_document
from onps.empirical.profile.plot import plot_profile

__all__ = ["SLOTS", "Profile", "plot_profile", "profile", "profile_document"]
