"""The name of every file that a run keeps, and the version of each format. `migrations` reads the earlier versions."""

from retivas.errors import InputError

# In the output folder.
RUN, RUN_FORMAT = "run.json", 2
TABLE, PARQUET, DICTIONARY, REGIONS = "results.csv", "results.parquet", "data_dictionary.csv", "regions.csv"
CHANGES, PEOPLE = "changes.csv", "people.csv"
IMAGES, CORRECTIONS, REPORT, EARLIER, STATE = "images", "corrections", "report", "earlier", ".retivas"

# In a photograph's folder. The result's version covers the files beside it.
RESULT, RESULT_FORMAT = "result.json", 2
RECORD, RECORD_FORMAT = ".record.json", 2
SEGMENTS, CALIBRE, GRAPH = "segments.csv", "calibre.csv", "graph.npz"
VESSELS, AV, FIELD, PROBABILITY = "vessels.png", "av.png", "field.png", "probability.png"
PHOTO, OVERLAY, SHAPES = "photo.jpg", "overlay.jpg", "shapes.js"

# In a photograph's folder under corrections/.
CORRECTION, CORRECTION_FORMAT = "correction.json", 2


def require_known(version: int, newest: int, what: str) -> None:
    """Refuse a file that a later release wrote."""
    if version > newest:
        raise InputError(f"{what} has format {version}, which needs a newer retivas")
