from .given import GivenMasks, read_given_masks
from .identities import Lookalikes, identity, looks_the_same
from .masks import AV_COLOURS, read_av, read_mask, read_vessels, require_same_size
from .names import is_dicom, is_image_name
from .photographs import Picture, as_photograph, as_rgb, read_photograph

__all__ = [
    "AV_COLOURS",
    "GivenMasks",
    "Lookalikes",
    "Picture",
    "as_photograph",
    "as_rgb",
    "identity",
    "is_dicom",
    "is_image_name",
    "looks_the_same",
    "read_av",
    "read_given_masks",
    "read_mask",
    "read_photograph",
    "read_vessels",
    "require_same_size",
]
