"""Reading photographs, masks and labels, whatever form they were saved in."""

from retivas.images.dicom import is_dicom
from retivas.images.masks import AV_COLOURS, read_av, read_mask, require_same_size
from retivas.images.photographs import as_rgb, is_image_name, read_photograph

__all__ = [
    "AV_COLOURS",
    "as_rgb",
    "is_dicom",
    "is_image_name",
    "read_av",
    "read_mask",
    "read_photograph",
    "require_same_size",
]
