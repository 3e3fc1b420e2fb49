from .identities import identity, looks_the_same
from .masks import AV_COLOURS, read_av, read_mask, require_same_size
from .names import is_dicom, is_image_name
from .photographs import Picture, as_photograph, as_rgb, read_photograph

__all__ = [
    "AV_COLOURS",
    "Picture",
    "as_photograph",
    "as_rgb",
    "identity",
    "is_dicom",
    "is_image_name",
    "looks_the_same",
    "read_av",
    "read_mask",
    "read_photograph",
    "require_same_size",
]
