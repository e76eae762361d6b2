"""Writes an export's folder."""

import dataclasses
import logging
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from umt_tf.errors import UserError
from umt_tf.export import card
from umt_tf.inference.routes import ROUTES, read_routes, write_routes
from umt_tf.inference.source_check import PIECE_COUNTS, piece_counts
from umt_tf.inference.stored import StoredModel
from umt_tf.inference.translator import default_search
from umt_tf.pretrained.source import FILES, open_recorded
from umt_tf.run.checkpoints import write_arrays
from umt_tf.run.encoder_record import EncoderRecord
from umt_tf.run.layout import FACTS
from umt_tf.system import runtime
from umt_tf.system.atomic import write_json, written_aside

log = logging.getLogger(__name__)


def export(
    stored: StoredModel, format: str, output: Path, quantization: str, search: Mapping[str, Any]
) -> None:
    if stored.format not in ("run", "bundle"):
        raise UserError(
            f"{stored.path} is a {stored.format} export. Export from a run or a bundle."
        )
    if quantization != "float32" and format != "ctranslate2":
        raise UserError("--quantization is for --format=ctranslate2.")
    if stored.encoder and format != "bundle":
        raise UserError(
            "A model with a pretrained encoder exports only as a bundle. Distil it into a small "
            f"model with umt-run --teacher={stored.path}, and export that."
        )
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise UserError(f"{output} exists already. Give --output a new folder.")
    settings = dataclasses.replace(default_search(stored), **search)
    stored = dataclasses.replace(stored, recipe=dataclasses.replace(stored.recipe, search=settings))
    facts = card.gather_facts(stored)
    with written_aside(output.resolve()) as folder:
        folder.mkdir()
        if format == "bundle":
            write_arrays(folder / "weights.npz", stored.weights())
            if stored.encoder:
                _include_encoder(stored.encoder, folder)
        elif format == "ctranslate2":
            from umt_tf.export.ctranslate2 import write_ctranslate2

            write_ctranslate2(stored, folder, quantization)
        else:
            runtime.start()
            from umt_tf.export.saved_model import write_saved_model

            write_saved_model(stored, folder)
        if format != "saved_model":
            _include_measurements(stored, folder)
        stored.describe_in(folder, format)
        write_json(folder / FACTS, facts)
        (folder / "README.md").write_text(card.render(stored, format, quantization, facts), "utf-8")
    log.info("Exported %s to %s", stored.checkpoint, output)
    for caution in card.cautions(stored, format):
        log.warning("%s", caution)


def _include_measurements(stored: StoredModel, folder: Path) -> None:
    """So that the export checks its input's language and chooses its routes as the run does."""
    if (counts := piece_counts(stored)) is not None:
        np.save(folder / PIECE_COUNTS, counts)
    if routes := read_routes(stored):
        write_routes(folder / ROUTES, routes)


def _include_encoder(record: EncoderRecord, bundle: Path) -> None:
    """So that the bundle translates offline."""
    source, folder = open_recorded(record), bundle / "encoder"
    folder.mkdir()
    for name in FILES:
        shutil.copyfile(source.folder / name, folder / name)
    dataclasses.replace(record, folder=folder.name).write(bundle)
