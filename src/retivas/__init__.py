"""Vessel maps, artery/vein maps and vessel measurements from colour fundus photographs."""

from retivas.version import __version__

__all__ = ["__version__"]
