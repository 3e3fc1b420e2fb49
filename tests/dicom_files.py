"""DICOM files made in tests, with a marker in every tag that can name a patient."""

import io

import imagecodecs
import numpy as np
from PIL import Image
from pydicom import Dataset, FileMetaDataset, encaps, pixels, uid

STORAGE = "1.2.840.10008.5.1.4.1.1."
MARKERS = ("MARKER", "19310417", "1.2.3.777666555")
_TEXT = (
    "PatientName PatientID OtherPatientNames PatientAddress PatientComments IssuerOfPatientID AccessionNumber StudyID "
    "InstitutionName InstitutionAddress InstitutionalDepartmentName ReferringPhysicianName PerformingPhysicianName "
    "OperatorsName StationName DeviceSerialNumber StudyDescription SeriesDescription ImageComments"
)
_DATES = "PatientBirthDate StudyDate SeriesDate ContentDate AcquisitionDate AcquisitionDateTime"
_UIDS = "SOPInstanceUID StudyInstanceUID SeriesInstanceUID FrameOfReferenceUID"


def jpeg(samples, **options):
    encoded = io.BytesIO()
    Image.fromarray(samples).save(encoded, "JPEG", quality=95, **options)
    return encoded.getvalue()


def lossless_jpeg(samples):
    space = "RGB" if samples.ndim == 3 else None
    return imagecodecs.jpeg8_encode(samples, lossless=True, colorspace=space, outcolorspace=space)


_ENCODERS = {
    uid.JPEGBaseline8Bit: jpeg,
    uid.JPEGLosslessSV1: lossless_jpeg,
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: lambda samples: imagecodecs.jpeg2k_encode(samples, reversible=True, codecformat="j2k"),
}


def write_dicom(path, samples, syntax=uid.ExplicitVRLittleEndian, colours=None, frame=None, **tags):
    """`samples` are RGB or grey. `frame` replaces their compressed form. A tag given as None is left out."""
    data = Dataset()
    for marker, keywords in zip(MARKERS, (_TEXT, _DATES, _UIDS), strict=True):
        data.update(dict.fromkeys(keywords.split(), marker))
    data.private_block(0x0009, MARKERS[0], create=True).add_new(1, "LO", MARKERS[0])
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian if syntax == uid.RLELossless else syntax
    data.SOPClassUID = STORAGE + "77.1.5.1"
    data.Rows, data.Columns = samples.shape[:2]
    data.SamplesPerPixel = 3 if samples.ndim == 3 else 1
    data.PhotometricInterpretation = colours or ("RGB" if samples.ndim == 3 else "MONOCHROME2")
    data.BitsAllocated = data.BitsStored = 8 * samples.itemsize
    data.HighBit, data.PixelRepresentation, data.PlanarConfiguration = data.BitsStored - 1, 0, 0
    if colours in ("YBR_FULL", "YBR_FULL_422") and syntax != uid.JPEGBaseline8Bit:
        samples = pixels.convert_color_space(samples, "RGB", "YBR_FULL")
        if colours == "YBR_FULL_422":
            samples = np.dstack([samples[:, ::2, 0], samples[:, 1::2, 0], samples[:, ::2, 1:]])
    if frame or syntax in _ENCODERS:
        data.PixelData = encaps.encapsulate([frame or _ENCODERS[syntax](samples)], fragments_per_frame=2)
    else:
        data.PixelData = (np.moveaxis(samples, 2, 0) if tags.get("PlanarConfiguration") else samples).tobytes()
    if syntax == uid.RLELossless:
        data.compress(syntax, generate_instance_uid=False)
    for keyword, value in tags.items():
        if value is None:
            delattr(data, keyword)
        else:
            setattr(data, keyword, value)
    data.save_as(path, enforce_file_format=True)
    return path
