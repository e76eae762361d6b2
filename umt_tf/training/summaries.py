"""Writes a phase's TensorBoard events."""

import os
import textwrap
import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto import event_pb2, summary_pb2
from tensorboard.plugins.custom_scalar import layout_pb2
from tensorboard.plugins.custom_scalar import metadata as layout_metadata
from tensorboard.plugins.text import summary_v2 as text_summary
from tensorboard.summary.writer.record_writer import RecordWriter
from tensorboard.util.tensor_util import make_tensor_proto

_FIRST_CHARTS = {
    "Is it learning to translate?": {
        "Dev BLEU": "^dev_bleu/",
        "The score that chooses checkpoints": "^dev/score$",
    },
    "Is it failing?": {
        "Output that copies its input": "^dev_copy_rate/",
        "Output in the wrong language": "^dev_wrong_language_rate/",
        "Output that repeats itself": "^dev_repetition_rate/",
        "The output's dependence on its source": "^dev_source_dependence/",
    },
    "Loss": {
        "MASS": "^mass/",
        "Cross-entropy": "^cross_entropy/",
        "Back- and cross-translation": "^(back|cross)_translation/",
    },
}


class Summaries:
    """Steps are given within the phase and written on the whole run's axis.

    Each process starts a new file, and cuts from the older ones what happened after the
    checkpoint that it resumes from. So no step is ever there twice.
    """

    def __init__(
        self, folder: Path, steps_before: int, step: int, covered_bytes: int, is_written: bool
    ) -> None:
        """Only the chief's are written. The other workers' go nowhere."""
        self._steps_before = steps_before
        path = _next_file(folder, step, covered_bytes) if is_written else Path(os.devnull)
        self._file = path.open("wb")
        self._records = RecordWriter(self._file)
        self._write(event_pb2.Event(file_version="brain.Event:2"))

    @property
    def bytes_written(self) -> int:
        return self._file.tell()

    def scalars(self, step: int, values: Mapping[str, float]) -> None:
        items = [summary_pb2.Summary.Value(tag=t, simple_value=v) for t, v in values.items()]
        self._summary(step, summary_pb2.Summary(value=items))

    def text(self, step: int, tag: str, text: str) -> None:
        """As an indented code block, which Markdown shows letter for letter."""
        block = textwrap.indent("\n".join(text.splitlines()), "    ", lambda _: True)
        self._summary(step, text_summary.text_pb(tag, block))

    def layout(self) -> None:
        layout = layout_pb2.Layout()
        for title, charts in _FIRST_CHARTS.items():
            category = layout.category.add(title=title)
            for chart, tags in charts.items():
                category.chart.add(title=chart).multiline.tag.append(tags)
        summary = summary_pb2.Summary()
        summary.value.add(
            tag=layout_metadata.CONFIG_SUMMARY_TAG,
            metadata=layout_metadata.create_summary_metadata(),
            tensor=make_tensor_proto(layout.SerializeToString()),
        )
        self._summary(0, summary)

    def close(self) -> None:
        self._file.close()

    def _summary(self, step: int, summary: summary_pb2.Summary) -> None:
        self._write(event_pb2.Event(step=self._steps_before + step, summary=summary))

    def _write(self, event: event_pb2.Event) -> None:
        event.wall_time = time.time()
        self._records.write(event.SerializeToString())
        self._file.flush()


def _next_file(folder: Path, step: int, covered_bytes: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    files = sorted(folder.glob("events.out.tfevents.*"))
    older = [path for path in files if int(path.name.split(".")[3]) < step]
    for path in set(files) - set(older):
        if step == 0 and covered_bytes and path == files[0]:  # stage 3 saves at step 0
            older.append(path)
        else:
            path.unlink()
    if older:
        os.truncate(older[-1], min(covered_bytes, older[-1].stat().st_size))
    return folder / f"events.out.tfevents.{step:08}.{time.time_ns()}"
