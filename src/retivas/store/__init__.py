"""What a run keeps on disk: every file name and format, their migrations, the table and the locks."""

import lazy_loader

# Reading the table or taking a lock should not wait for SciPy, so these are imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
