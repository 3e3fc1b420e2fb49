"""The name of every file that a run keeps, and the version of each format. `migrations` reads the earlier versions."""

from retivas.errors import InputError

# In the output folder.
RUN, RUN_FORMAT = "run.json", 3
ROSTER, UNFINISHED, ROSTER_FORMAT = "photographs.jsonl", "unfinished.jsonl", 1
MADE_FROM, MADE_FROM_FORMAT = "tables.json", 1
TABLE, PARQUET, DICTIONARY, REGIONS = "results.csv", "results.parquet", "data_dictionary.csv", "regions.csv"
CHANGES, PEOPLE = "changes.csv", "people.csv"
IMAGES, CORRECTIONS, REPORT, EARLIER, STATE = "images", "corrections", "report", "earlier", ".retivas"
REPORT_SIGNATURE = "Written by retivas"
"""These words in its first line mark a file of the report as ours."""
STAMPS = (f"{IMAGES}/stamp.js", f"{CORRECTIONS}/stamp.js")
"""Scripts that change with the results and with the corrections. By them a page on disk tells that it is outdated."""

# In a photograph's folder. The result's version covers the files beside it.
RESULT, RESULT_FORMAT = "result.json", 3
RECORD, RECORD_FORMAT = ".record.json", 3
SEGMENTS, CALIBRE, GRAPH = "segments.csv", "calibre.csv", "graph.npz"
VESSELS, AV, FIELD, PROBABILITY = "vessels.png", "av.png", "field.png", "probability.png"
PHOTO, OVERLAY, SHAPES = "photo.jpg", "overlay.jpg", "shapes.js"

# Under corrections/: the logs in each photograph's folder, and what is known of photographs that are alike.
CORRECTION, SECOND, CORRECTION_FORMAT = "correction.json", "second-", 3
ALIKE, ALIKE_FORMAT = "alike.json", 1


def require_known(version: int, newest: int, what: str) -> None:
    """Refuse a file that a later release wrote."""
    if version > newest:
        raise InputError(f"{what} has format {version}, which needs a newer retivas")
