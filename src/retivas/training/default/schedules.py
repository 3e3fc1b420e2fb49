"""How long, and on what crops, each network of the default recipe learns."""

from dataclasses import dataclass

from retivas.segment.network import OVERVIEW_SIZE
from retivas.training.default.augment import Views
from retivas.training.default.fit import Stage
from retivas.training.default.network import TEACHER, VESSELS, Shape

CROPS = Views(320, zoom=(0.75, 1.35), shift=0.86)
OVERVIEWS = Views(OVERVIEW_SIZE, zoom=(0.72, 1.8), shift=0.35, whole_field=True)
VESSEL_EMPHASIS, LANDMARK_EMPHASIS = (1, 2.5, 1), (2, 1, 0.4)
_WIDE_CROPS = Views(512, zoom=(0.72, 1.5), shift=0.72)


@dataclass(frozen=True)
class Schedule:
    landmarks: Stage
    taught_landmarks: Stage
    teacher: Stage
    taught_vessels: Stage
    teacher_shape: Shape
    """If it is the vessel network's, the teacher goes on as its own pupil."""
    teacher_diameters: tuple[int, ...]
    unlabelled: int
    """The most photographs without vessel labels for each one with them."""


SHORT = Schedule(
    Stage("landmarks", 7000, 4, OVERVIEWS, LANDMARK_EMPHASIS, (0.003, 0.001), harshness=0.8),
    Stage("taught landmarks", 3500, 4, OVERVIEWS, LANDMARK_EMPHASIS, (0.001, 0), harshness=0.8),
    Stage("teacher", 20000, 4, CROPS, VESSEL_EMPHASIS, (0.0025, 0.0025), harshness=0.6),
    Stage("taught vessels", 32000, 4, CROPS, VESSEL_EMPHASIS, (0.0022, 0), harshness=0.6),
    VESSELS,
    (1024,),
    3,
)
LONG = Schedule(
    Stage("landmarks", 6000, 32, OVERVIEWS, LANDMARK_EMPHASIS, (0.006, 0.002), 0.05, 0.9, echoes=3, fresh=96),
    Stage("taught landmarks", 4000, 32, OVERVIEWS, LANDMARK_EMPHASIS, (0.002, 0), 0.05, 0.9, echoes=3, fresh=96),
    Stage("teacher", 12000, 16, _WIDE_CROPS, VESSEL_EMPHASIS, (0.006, 0), 0.05, 0.75, echoes=3, fresh=96),
    Stage("taught vessels", 40000, 16, _WIDE_CROPS, VESSEL_EMPHASIS, (0.006, 0), 0.03, 0.7, echoes=3, fresh=96),
    TEACHER,
    (896, 1024, 1152),
    8,
)
SCHEDULES = {"short": SHORT, "long": LONG}
