"""From a photograph's pixels to a `Fundus`: its field, working frame, scale and fingerprint."""

from retivas.fundus.fingerprints import fingerprint, same_photograph
from retivas.fundus.preparation import WORKING_SIZE, prepare

__all__ = ["WORKING_SIZE", "fingerprint", "prepare", "same_photograph"]
