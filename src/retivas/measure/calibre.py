"""CRAE, CRVE and AVR from the plausible readings of the table, and the vessel that leaves AVR most in doubt."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from retivas.core.fitted import score
from retivas.core.flags import Flag, Note
from retivas.core.quantities import ZONES, Vessels
from retivas.core.vessels import Doubt, Label, MeasuredVessel
from retivas.measure.counting import Draws, Zone, likeliest, plausible
from retivas.measure.equivalents import FEWEST_VESSELS, MOST_VESSELS, knudtson_rows
from retivas.measure.framing import Framing
from retivas.measure.readings import Reading
from retivas.measure.table import Kind, Table

CLASSES: dict[Label, tuple[str, Vessels, str]] = {
    Label.ARTERY: ("crae", "artery", "arteries"),
    Label.VEIN: ("crve", "vein", "veins"),
}
TEMPORAL_VESSELS = 2
_TITLES = {"zone_b": "zone B", "zone_c": "zone C", "temporal": "the temporal half of zone B"}
_KINDS: tuple[Literal["artery", "vein", "merged", "none"], ...] = ("artery", "vein", "merged", "none")
_NOTED_LOSS = 0.01


@dataclass(frozen=True, eq=False)
class Equivalent:
    """One class's equivalent in one region."""

    reading: Reading
    vessels: list[MeasuredVessel]
    """Those of the likeliest reading, widest first."""
    chances: np.ndarray = field(default_factory=lambda: np.empty(0))
    """For each row of the table: the share of the plausible readings that have it among the six."""
    departures: np.ndarray = field(default_factory=lambda: np.empty(0))
    """For each plausible reading: the logarithm of its equivalent over the one that is given."""


class Calibres:
    """The equivalents of one photograph's table."""

    def __init__(self, table: Table, framing: Framing, *, strict: bool = False) -> None:
        self.table, self.framing, self.strict = table, framing, strict
        self._likeliest, self._plausible = likeliest(table), plausible(table)
        self._zones: dict[str, tuple[Zone, np.ndarray, np.ndarray]] = {}
        self._equivalents: dict[tuple[str, Label], Equivalent] = {}

    def readings(self, region: str) -> list[Reading]:
        """A region's two equivalents, their ratio, and the numbers of their vessels."""
        above, below = found = [self.equivalent(region, label) for label in CLASSES]
        counts = (Reading(f"n_{c[2]}", c[1], len(e.vessels)) for c, e in zip(CLASSES.values(), found, strict=True))
        return [above.reading, below.reading, _ratio(above, below), *counts]

    def equivalent(self, region: str, label: Label) -> Equivalent:
        if (region, label) not in self._equivalents:
            self._equivalents[region, label] = self._equivalent(region, label)
        return self._equivalents[region, label]

    @cached_property
    def doubt(self) -> tuple[Doubt | None, float]:
        """The other reading of one vessel that is expected to change zone B's AVR the most, and by what share."""
        avr, zone, shown = self.readings("zone_b")[2].value, self._zone("zone_b")[0], self._likeliest
        read_as = np.select([shown.none[0], shown.merged[0], shown.artery[0]], [Kind.NONE, Kind.MERGED, 0], Kind.VEIN)
        chances = self.table.probabilities * (np.arange(len(Kind)) != read_as[:, None])
        rows, kinds = np.nonzero(chances)
        if isinstance(avr, Note) or not len(rows):
            return None, 0.0
        others = Draws(*(array.repeat(len(rows) + 1, axis=0) for array in shown))
        changes = self._log_avr(zone, others.with_certain(np.arange(len(rows)), rows, kinds))
        at_stake = np.nan_to_num(np.abs(changes[:-1] - changes[-1])) * chances[rows, kinds]
        if not at_stake.any():
            return None, 0.0
        row, kind = rows[at_stake.argmax()], kinds[at_stake.argmax()]
        draws = shown if self.strict else self._plausible
        change = self._log_avr(zone, draws.with_certain(np.s_[:], row, kind)) - self._log_avr(zone, draws)
        points = self._points(zone, row)
        chance, other = float(chances[row, kind]), avr * float(np.exp(np.nan_to_num(change).mean()))
        doubt = Doubt(int(points[len(points) // 2]), _KINDS[read_as[row]], _KINDS[kind], chance, other)
        return doubt, float(at_stake.max())

    def _equivalent(self, region: str, label: Label) -> Equivalent:
        (key, vessels, plural), (zone, shown, drawn) = CLASSES[label], self._zone(region)
        temporal = region == "temporal"
        most, fewest = (TEMPORAL_VESSELS,) * 2 if temporal else (MOST_VESSELS, FEWEST_VESSELS)
        counted = shown[0] * (self.table.ring.label == label)
        offered = self.framing.temporal if temporal else True
        rows = _widest(counted * offered, zone.put_in, most)
        widths = counted[rows]
        listed = [self._vessel(zone, region, row, width) for row, width in zip(rows, widths.tolist(), strict=True)]
        few = f"only {len(rows)} {plural if len(rows) != 1 else vessels} measured in {_TITLES[region]}"
        blank = self._incomplete(region, label, rows)
        if blank or len(rows) < fewest:
            blank = blank or Note(Flag.TOO_FEW_VESSELS, f"{few}, and {fewest} are needed")
            return Equivalent(Reading(f"{key}_px", vessels, blank), listed)

        plain = float(np.log(knudtson_rows(widths[None], label)[0]))
        own = drawn * ((self._plausible.artery == (label == Label.ARTERY)) & offered)
        departures = _log_equivalents(own, zone.put_in, label, most, fewest) - plain
        departures[np.isnan(departures)] = 0
        shift = 0.0 if self.strict else float(departures.mean())
        chances = np.count_nonzero(own >= np.sort(own)[:, -most:][:, :1].clip(min=1e-9), axis=0) / len(own)
        loss = 0.0 if temporal or not self.framing.hides else self._log_loss(label, chances)
        factor = float(np.exp(shift + loss * (not self.strict)))
        listed = [replace(vessel, width_px=factor * vessel.width_px, correction=factor) for vessel in listed]
        # An equivalent is nearly the root of its widths' summed squares.
        shares = widths**2 / (widths @ widths)
        scatter = shares * [(vessel.width_sd_px or 0) / vessel.measured_width_px for vessel in listed]
        terms = self.framing.terms(counted, temporal=temporal) | {
            "scatter": float(scatter @ scatter),
            "readings": float(np.mean((departures - shift) ** 2)),
            "shift": shift**2,
            "outside": float(shares @ [vessel.share_outside_zone for vessel in listed]) ** 2,
            "missing": float(most - len(rows)),
            "framing": loss**2,
            "temporal": float(temporal),
        }
        doubts = [Note(Flag.FEW_VESSELS, few)] * (len(rows) < most)
        doubts += [Note(Flag.FRAMING_CORRECTED)] * (loss > _NOTED_LOSS)
        own_rows = self.table.ring.label == label
        doubts += [Note(Flag.WIDTH_BY_HAND)] * any(vessel.by_hand for vessel in listed)
        doubts += [Note(Flag.CHOSEN_BY_HAND)] * bool(((zone.put_in | zone.taken_out) & own_rows).any())
        reading = Reading(f"{key}_px", vessels, factor * float(np.exp(plain)), tuple(doubts), key, terms)
        return Equivalent(reading, listed, chances, departures - shift)

    def _incomplete(self, region: str, label: Label, rows: np.ndarray) -> Note | None:
        """Why the widest vessels that were measured cannot be taken for the widest that there are."""
        zone, shown, _ = self._zone(region)
        own = self.table.ring.label == label
        if region == "temporal" and self.framing.lacks_arcade(shown[0] * own):
            return Note(Flag.ARCADE_MISSING)
        if len(rows) >= TEMPORAL_VESSELS and self.framing.lacks_main_vessel(
            shown[0] * own, temporal=region == "temporal"
        ):
            return Note(Flag.VESSEL_LOST)
        if self.strict and len(rows):
            seen = zone.counted(self._likeliest, guessing=True)[0] * own
            if region == "temporal":
                widest, unseen = _widest(seen * self.framing.temporal, zone.put_in, TEMPORAL_VESSELS), False
            else:
                widest = _widest(seen, zone.put_in, MOST_VESSELS)
                unseen = self._log_loss(label, np.bincount(widest, minlength=len(own))) > _NOTED_LOSS
            if unseen or not shown[0, widest].all():
                words = f"one of the widest {CLASSES[label][2]} cannot be measured in {_TITLES[region]}"
                return Note(Flag.VESSEL_LOST, words)
        return None

    def _log_loss(self, label: Label, chances: np.ndarray) -> float:
        """What an equivalent is expected to lose to vessels that are nowhere in view."""
        return float(score(f"{CLASSES[label][0]}_framing", self.framing.unaccounted(chances)))

    def _zone(self, region: str) -> tuple[Zone, np.ndarray, np.ndarray]:
        """A region's zone, and the widths that the likeliest reading counts there, and each plausible one."""
        name = "zone_b" if region == "temporal" else region
        if name not in self._zones:
            zone = Zone(self.table, ZONES[name], strict=self.strict)
            shown, drawn = zone.counted(self._likeliest, guessing=False), zone.counted(self._plausible, guessing=True)
            self._zones[name] = zone, shown, drawn
        return self._zones[name]

    def _log_avr(self, zone: Zone, draws: Draws) -> np.ndarray:
        counted = zone.counted(draws, guessing=not self.strict)
        above = _log_equivalents(counted * draws.artery, zone.put_in, Label.ARTERY)
        return np.asarray(above - _log_equivalents(counted * ~draws.artery, zone.put_in, Label.VEIN))

    def _points(self, zone: Zone, row: int) -> np.ndarray:
        """The graph's points at which a row was measured, or else all of its points."""
        ring, widths = self.table.ring, zone.apart if self._likeliest.merged[0, row] else zone.single
        span = slice(ring.starts[row], ring.starts[row + 1])
        return ring.points[span][widths.used[span]] if widths.used[span].any() else ring.points[span]

    def _vessel(self, zone: Zone, region: str, row: int, width_px: float) -> MeasuredVessel:
        ring, widths = self.table.ring, zone.apart if self._likeliest.merged[0, row] else zone.single
        artery = self.table.artery[row]
        return MeasuredVessel(
            region,
            Label(ring.label[row]),
            width_px,
            width_px * float(widths.relative_sd[row]),
            self._points(zone, row),
            float(widths.share_outside[row]),
            by_hand=bool(np.isfinite(ring.hand_width_px[row])),
            put_in=bool(zone.put_in[row]),
            probability=float((1 - self.table.none[row]) * (artery if ring.label[row] == Label.ARTERY else 1 - artery)),
        )


def _ratio(above: Equivalent, below: Equivalent) -> Reading:
    artery, vein = above.reading, below.reading
    if isinstance(artery.value, Note):
        return Reading("avr", "all", artery.value)
    if isinstance(vein.value, Note):
        return Reading("avr", "all", vein.value)
    terms = {name: term + vein.terms[name] for name, term in artery.terms.items()}
    terms["readings"] = float(np.mean((above.departures - below.departures) ** 2))
    doubts = tuple(dict.fromkeys(artery.doubts + vein.doubts))
    return Reading("avr", "all", artery.value / vein.value, doubts, "avr", terms)


def _widest(widths: np.ndarray, put_in: np.ndarray, most: int) -> np.ndarray:
    """The rows of the widest vessels that count, widest first. One that a person put in displaces the narrowest."""
    rows = np.lexsort((-widths, ~(put_in & (widths > 0))))[: min(most, np.count_nonzero(widths))]
    return np.asarray(rows[np.argsort(-widths[rows], kind="stable")])


def _log_equivalents(
    widths: np.ndarray, put_in: np.ndarray, label: Label, most: int = MOST_VESSELS, fewest: int = FEWEST_VESSELS
) -> np.ndarray:
    """The logarithm of the equivalent of each reading's `_widest`, or NaN if it has too few."""
    if put_in.any():
        widest = np.take_along_axis(widths, np.lexsort((widths, put_in & (widths > 0)))[:, -most:], axis=1)
    else:
        widest = np.sort(widths)[:, -most:]
    counts, logs = np.count_nonzero(widest, axis=1), np.full(len(widths), np.nan)
    for count in range(max(fewest, counts.min()), counts.max() + 1):
        logs[counts == count] = np.log(knudtson_rows(widest[counts == count, -count:], label))
    return logs
