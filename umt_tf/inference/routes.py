"""Between two languages other than the pivot, the way through the pivot is often the better one."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from umt_tf.inference.document import Document, TranslatedLine
from umt_tf.inference.stored import StoredModel
from umt_tf.run.layout import RunLayout
from umt_tf.system.atomic import write_json
from umt_tf.system.hashing import json_sha256
from umt_tf.system.json_files import read_json

ROUTES = "routes.json"  # in an export
_WORTH_TWO_STEPS = 1.0  # chrF


@dataclass(frozen=True)
class Route:
    """One direction's chrF by either way, on the same dev lines."""

    source: str
    target: str
    lines: int
    direct: float
    through_pivot: float

    @property
    def prefers_pivot(self) -> bool:
        return self.through_pivot >= self.direct + _WORTH_TWO_STEPS


def read_routes(stored: StoredModel) -> list[Route]:
    path = routes_file(stored)
    return read_json(path, list[Route]) if path.exists() else []


def write_routes(path: Path, routes: Sequence[Route]) -> None:
    write_json(path, [dataclasses.asdict(route) for route in routes])


def routes_file(stored: StoredModel) -> Path:
    """A run's lies beside its stage's translations, and is named after the weights measured."""
    if stored.format != "run":
        return stored.path / ROUTES
    stage = stored.checkpoint.split()[0].partition("/")[0]
    name = f"routes-{json_sha256(stored.weights_sha256)[:8]}.json"
    return RunLayout(stored.path).translations / stage / name


@dataclass(frozen=True)
class Relay:
    """Two documents as one: the second translates the best translations of the first."""

    first: Document
    second: Document

    @property
    def is_in_code(self) -> bool:
        return self.first.is_in_code

    def translate(
        self, lines: Sequence[str], ranked: bool = False, rated: bool = False
    ) -> list[TranslatedLine]:
        halfway = self.first.translate(lines, rated=rated)
        arrived = self.second.translate([line.best[0].text for line in halfway], ranked, rated)
        return [
            TranslatedLine(two.best, one.is_long or two.is_long, one.confidence * two.confidence)
            for one, two in zip(halfway, arrived, strict=True)
        ]
