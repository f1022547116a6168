"""The notebooks, and the report that is built from them and from a run of the claims."""

from pathlib import Path

BUILD = Path(__file__).parents[1] / "build" / "paper"
