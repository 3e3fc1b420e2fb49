"""`summarize`: a row for each subject and visit, the differences between groups, and what else could explain them."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from retivas.cohort.derive import derive
from retivas.cohort.results import Run
from retivas.core.flags import Flag
from retivas.errors import UsageError
from retivas.study.cameras import Camera
from retivas.study.change.tables import TRENDS
from retivas.study.subjects import Photo, Row, Subjects
from retivas.study.summary.bias import factors
from retivas.study.summary.differences import differences
from retivas.study.summary.overview import NO_SUBJECT, Flow, Overview, Spread
from retivas.study.summary.people import LEADING, MIXED_PIXELS, PEOPLE, PEOPLE_FORMAT, VALUE_COLUMNS, Person, combine
from retivas.study.summary.sample import NEEDED, Sample
from retivas.study.summary.scales import Scales
from retivas.study.summary.wording import findings

_NAMED_CAMERAS = 6
_FLAG_ORDER: dict[str, int] = {flag: place for place, flag in enumerate(Flag)}


def summarize(
    out: str | Path, by: str | None = None, adjust: str | Sequence[str] = (), *, reference: str | None = None
) -> Overview:
    """Combine photographs into people and compare their groups, as `retivas summarize` does, but write no report.

    Args:
        out: The output folder of a finished run.
        by: A column of results.csv, such as one from the manifest, whose values are the groups.
        adjust: Columns, such as age and sex, for which the differences are adjusted.
        reference: The group from which the differences are taken. By default it is the first by name.

    Returns:
        The flow, `groups`, `differences`, `factors` of bias and `findings`. people.csv and summary/ are in `out`.

    >>> import retivas
    >>> found = retivas.summarize("study", by="group")
    >>> found.groups["case"]["avr"].n, found.flow["photographs"]
    (1, 8)
    """
    columns = [adjust] if isinstance(adjust, str) else list(adjust)
    if by is None and (columns or reference is not None):
        raise UsageError("adjusting, and a reference, are for differences between groups: name their column with --by")

    def make(run: Run) -> Overview:
        study = _Study(run, by, columns, reference)
        run.write_rows(PEOPLE, study.rows())
        if study.false_scales and study.two_cameras_at_a_visit:  # a false scale is known only at the end
            study = _Study(run, by, columns, reference, study.false_scales)
            run.write_rows(PEOPLE, study.rows())
        return study.written()

    return derive(out, "summarize", make)


class _Study:
    """Tallies an overview and its sample while it gives the rows of people.csv."""

    def __init__(
        self, run: Run, by: str | None, adjust: list[str], reference: str | None, false_scales: Sequence[Camera] = ()
    ) -> None:
        self.false_scales, self.two_cameras_at_a_visit = list(false_scales), False
        self.run, self.subjects, self.scales = run, Subjects(run), Scales(run.out)
        self.by = None if by is None else self._column(by, "group by")
        adjust = list(dict.fromkeys(self._column(name, "adjust for") for name in adjust))
        if self.by in adjust:
            raise UsageError(f"{self.by} holds the groups, so their differences cannot be adjusted for it")
        self.overview, self.flows = Overview(self.by, adjust), defaultdict[str, Flow](Flow)
        self.by_visit = self.by is not None and self.by == self.subjects.visit
        self.sample = Sample(self.by, adjust, reference, by_visit=self.by_visit)
        own = {*LEADING, *VALUE_COLUMNS, "format", self.subjects.subject, self.subjects.visit}
        self.carried = [name for name in run.carried if name not in own]
        self.dated = False
        """Whether any subject has two dates."""
        self.confounded = 0

    def _column(self, name: str, purpose: str) -> str:
        if (found := self.subjects.column(name)) is None:
            known = ", ".join(["eye", *self.run.carried])
            raise UsageError(f"results.csv has no column {name!r} to {purpose}. Choose from: {known}")
        return found

    def written(self) -> Overview:
        from retivas.study.summary.files import markdown, write_summary

        overview = self.overview
        if self.run.sources.logs:
            from retivas.corrections.gradings import gradings
            from retivas.study.summary.graders import agreements

            overview.agreements = agreements(gradings(self.run.out, self.run.folders()))
        overview.findings, overview.notes = list(findings(overview)), list(self._notes())
        overview.text = markdown(overview)
        write_summary(self.run, overview, self.sample)
        return overview

    def rows(self) -> Iterator[list[object]]:
        yield [*LEADING, *VALUE_COLUMNS, *self.carried, "format"]
        columns = [*NEEDED, *self.carried, *self.overview.adjust, *filter(None, [self.by])]
        # The trends come in the order of the subjects.
        trends = itertools.groupby(self.run.table(TRENDS) if self._has_trends else (), key=lambda row: row["subject"])
        trend = next(trends, None)
        for serial, (subject, photos) in enumerate(self.subjects.grouped(columns)):
            self.scales.add(subject, photos)
            if not subject:
                for flow in (self.overview.total, self.flows[self._group(photos[0])]):
                    flow.steps["photographs"] += 1
                    flow.excluded[NO_SUBJECT] += 1
                continue
            own: list[Row] = []
            if trend and trend[0] == subject:
                own, trend = list(trend[1]), next(trends, None)
            visits = _by_visit(photos)
            people = [combine(visit, self.false_scales) for visit in visits]
            _count(self.overview.total, people)
            self._add(serial, photos, people, own)
            yield from (self._row(subject, *pair) for pair in zip(visits, people, strict=True))
        # Whatever refuses the groups must do so before the table is in place.
        self._compare_groups()

    @property
    def _has_trends(self) -> bool:
        return (self.run.out / TRENDS).is_file() and self.run.is_current(TRENDS)

    def _group(self, photo: Photo) -> str:
        return photo.visit.name if self.by_visit else photo[self.by].strip() if self.by else "All"

    def _add(self, serial: int, photos: list[Photo], people: list[Person], trends: list[Row]) -> None:
        """Count a subject once in each group, at the first visit with a usable photograph of that group."""
        groups = defaultdict(list)
        for photo in photos:
            groups[self._group(photo)].append(photo)
        for name, own in groups.items():
            visits = people if len(groups) == 1 else [combine(visit, self.false_scales) for visit in _by_visit(own)]
            _count(self.flows[name], visits)
            # An eye has a rate in a group only if all of its visits are in that group.
            elsewhere = {photo["eye"] for photo in photos if photo.usable and self._group(photo) != name}
            rates = [row for row in trends if row["eye"] not in elsewhere]
            self.sample.add(serial, name, own, next((person for person in visits if person.eyes), visits[0]), rates)
        for person in people:
            self.two_cameras_at_a_visit |= len({photo.camera for photo in person.used}) > 1
            self.overview.flagged.update(flag for photo in person.used for flag in photo["flags"].split(";") if flag)
        self.confounded += sum(Flag.CAMERA_CONFOUNDED in row["flags"] for row in trends)
        self.dated |= len({photo.visit.date.day for photo in photos if photo.visit.date}) > 1

    def _row(self, subject: str, photos: list[Photo], person: Person) -> list[object]:
        flags = {*person.excluded, *(flag for photo in person.used for flag in photo["flags"].split(";"))}
        listed = sorted(flags & _FLAG_ORDER.keys(), key=_FLAG_ORDER.__getitem__) + [MIXED_PIXELS] * person.mixed_pixels
        cells: list[object] = [subject, photos[0].visit.name, len(person.eyes), len(person.used)]
        cells += [len(person.excluded), ";".join(listed)]
        cells += [float(f"{value:.6g}") if value == value else None for value in person.values.tolist()]
        for name in self.carried:
            given = {photo[name] for photo in photos} - {""}
            cells.append(given.pop() if len(given) == 1 else None)
        return [*cells, PEOPLE_FORMAT]

    def _compare_groups(self) -> None:
        overview, sample = self.overview, self.sample
        overview.cameras = self.scales.found(self.subjects.cameras.photographs)
        self.false_scales = [own.camera for own in self.scales.contradicted(overview.cameras)]
        sample.false_scales = list(map(str, self.false_scales))
        overview.flows = {name: self.flows[name] for name in (*sample.names, *self.flows)}
        for number, name in enumerate(sample.names):
            known = {key: values[sample.groups == number] for key, values in sample.measurements.items()}
            if self.flows[name].steps["used"]:
                known = {key: values[np.isfinite(values)] for key, values in known.items()}
                overview.groups[name] = {key: _spread(values) for key, values in known.items() if len(values)}
        if len(set(sample.names) - {""}) > 1:
            overview.factors = factors(sample)
            overview.differences = list(differences(sample, overview.factors))

    def _notes(self) -> Iterator[str]:
        sample, subjects = self.sample, self.subjects
        if self.false_scales:
            known = [own for own in self.overview.cameras[:_NAMED_CAMERAS] if own.microns_per_pixel]
            yield (
                f"the scales that were given cannot all be true: the eyes on {self.false_scales[0]} come out at "
                f"another size than the rest. So the values in microns of {sample.other_microns.sum()} people are not "
                "in the tables, and those of results.csv and people.csv must not be compared across cameras. Give each "
                "camera its own microns_per_pixel in the manifest: "
                + ", ".join(f"about {own.microns_per_pixel:.2f} for {own.camera}" for own in known)
            )
        elif sample.other_pixels.any():
            in_microns = any("_um" in name for name in sample.measurements)
            remedy = "" if in_microns else ": give each camera's microns_per_pixel in the manifest"
            yield (
                f"the photographs' pixels differ in size, so the values in pixels of {sample.other_pixels.sum()} "
                f"people are not in the tables{remedy}"
            )
        if subjects.subject is None:
            yield "the manifest has no subject column, so each photograph counts as a person"
        if subjects.unread_time:
            yield (
                f"the manifest has no column named visit or date, so each person's photographs were averaged as one "
                f"visit, although they differ in {subjects.unread_time!r}: rename that column if it holds the visits"
            )
        if len({name.casefold() for name in sample.names}) < len(sample.names):
            yield f"some values of {self.by} differ only in case, and were taken for different groups"
        if len(sample.names) > 1 and not self.overview.differences:
            yield "a difference needs two measured people in the reference, and two in another group"
        if lacking := sample.lacking_covariates:
            yield f"{lacking} measured people lack a value to adjust for, and are not in the adjusted differences"
        if any(found.icc is None and found.measurement == "avr" for found in self.overview.agreements):
            yield "agreement on fewer than ten photographs is given without its limits, ICC and kappa"
        if self.confounded:
            yield f"the rates of {self.confounded} eye(s) may hold a change of camera, which cannot be told from time"
        if self.dated and not self._has_trends:
            yield "run 'retivas compare' first, and the summary will hold the rates of change too"


def _by_visit(photos: list[Photo]) -> list[list[Photo]]:
    return [list(own) for _, own in itertools.groupby(photos, key=lambda photo: photo.visit.rank)]


def _count(flow: Flow, visits: list[Person]) -> None:
    """Add one subject to a flow."""
    measured, sides = sum(bool(person.eyes) for person in visits), {side for person in visits for side in person.eyes}
    steps = flow.steps
    steps["subjects"] += 1
    steps["measured_subjects"] += bool(measured)
    steps["visits"] += len(visits)
    steps["measured_visits"] += measured
    steps["distinct_eyes"] += len(sides - {""}) or len(sides)
    for person in visits:
        steps["photographs"] += len(person.used) + len(person.excluded)
        steps["used"] += len(person.used)
        steps["eyes"] += len(person.eyes)
        flow.excluded.update(map(str, person.excluded))


def _spread(values: np.ndarray) -> Spread:
    return Spread(len(values), float(values.mean()), float(values.std(ddof=1)) if len(values) > 1 else None)
