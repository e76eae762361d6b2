"""Where everything lies in a run folder."""

from pathlib import Path

from umt_tf.run.encoder_record import ENCODER_RECORD

DATA, BRIDGE = "data", "bridge"  # the parts that are made before any stage
LINEAGE = "lineage.json"  # in each part
SYNTHETIC = "synthetic"  # in a phase that back-translates first
VOCABULARY = "vocabulary.model"  # in the data, and in an export
DESCRIPTION = "model.json"  # in an export, and in the copy of a parent
FACTS = "card.json"  # in an export, and in the copy of a parent


class RunLayout:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_file = path / "run.json"
        self.flag_file = path / "resolved.flags"
        self.lock_file = path / ".lock"
        self.branched_from = path / "branched_from.json"
        self.preparing = path / "preparing"
        self.data = path / DATA
        self.report = self.data / "report.json"
        self.piece_counts = self.data / "piece_counts.npy"
        self.corpora = self.data / "corpora"
        self.bridge = path / BRIDGE
        self.warm_start = path / "warm_start"  # a copy of that model
        self.teacher = path / "teacher"
        self.encoder_record = path / ENCODER_RECORD
        self.states = path / "states"  # a frozen encoder's; they can be deleted at any time
        self.read_as = self.bridge / "read_as.json"
        self.tensorboard = path / "tensorboard"
        self.translations = path / "translations"
        self.results = path / "results.json"

    def exists(self) -> bool:
        return self.manifest_file.exists()

    def part(self, name: str) -> Path:
        """The folder of the data, the bridge, a stage or a phase."""
        return self.path / name

    def own_names(self) -> list[str]:
        """All that a run writes at its top, apart from the stages. The rest is the user's."""
        return [path.name for path in vars(self).values() if path.parent == self.path != path]
