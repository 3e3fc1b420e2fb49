"""What `summarize` finds."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from retivas.study.summary.bias import Factor
from retivas.study.summary.differences import Difference
from retivas.study.summary.scales import CameraScale

if TYPE_CHECKING:
    from retivas.study.summary.graders import Agreement

NO_SUBJECT = "no_subject"


@dataclass(frozen=True)
class Spread:
    """The count, mean and standard deviation of a measurement over people."""

    n: int
    mean: float
    sd: float | None


@dataclass
class Flow:
    """The way from some photographs to people."""

    steps: Counter[str] = field(default_factory=Counter)
    """How many `photographs`, `used` photographs, `subjects` and `visits` there are; how many of the last two were
    measured (`measured_subjects`, `measured_visits`); how many `distinct_eyes` were; and how many `eyes` were, counted
    at each visit."""
    excluded: Counter[str] = field(default_factory=Counter)
    """The photographs that were left out, each under the flag of its cause."""


@dataclass
class Overview:
    """A run as a study. Printing it gives the tables and findings of `retivas summarize`."""

    by: str | None = None
    adjust: list[str] = field(default_factory=list)
    total: Flow = field(default_factory=Flow)
    flows: dict[str, Flow] = field(default_factory=dict)
    """By group, the reference first."""
    flagged: Counter[str] = field(default_factory=Counter)
    """The photographs that were used, under each of their flags."""
    groups: dict[str, dict[str, Spread]] = field(default_factory=dict)
    """Per group and measurement: the spread over people, each at their first usable visit in that group."""
    differences: list[Difference] = field(default_factory=list)
    factors: list[Factor] = field(default_factory=list)
    """The check for bias."""
    agreements: "list[Agreement]" = field(default_factory=list)
    cameras: list[CameraScale] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    """The differences and the check for bias, in sentences."""
    notes: list[str] = field(default_factory=list)
    text: str = field(default="", repr=False)
    """The tables and the findings as Markdown."""

    @property
    def flow(self) -> Counter[str]:
        return self.total.steps

    @property
    def excluded(self) -> Counter[str]:
        return self.total.excluded

    @property
    def people(self) -> Counter[str]:
        """The measured people in each group."""
        return +Counter({name: flow.steps["measured_subjects"] for name, flow in self.flows.items()})

    @property
    def reference(self) -> str:
        """The group from which the differences are taken."""
        return next(iter(self.flows), "")

    def __str__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.text.replace("<", "&lt;").replace("[", "\\[")
