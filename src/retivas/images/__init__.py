"""Reading photographs, masks and labels, whatever form they were saved in."""

import lazy_loader

# Searching a folder should not wait for OpenCV, so these are imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
