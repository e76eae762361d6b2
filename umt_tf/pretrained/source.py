"""Finds a pretrained encoder's files, in a folder or on Hugging Face. No TensorFlow."""

import contextlib
import functools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from umt_tf.config.model import ModelConfig
from umt_tf.errors import UserError
from umt_tf.run.encoder_record import EncoderRecord
from umt_tf.system.hashing import file_sha256, json_sha256

CONFIG, WEIGHTS, PIECES = FILES = ("config.json", "model.safetensors", "sentencepiece.bpe.model")


class Architecture(NamedTuple):
    """By the names in `config.json`."""

    hidden_size: int
    intermediate_size: int
    num_attention_heads: int
    num_hidden_layers: int
    max_position_embeddings: int
    vocab_size: int
    layer_norm_eps: float


@dataclass(frozen=True)
class EncoderSource:
    folder: Path
    revision: str  # the hub's commit, or empty for a folder of the user's

    @functools.cached_property
    def sha256(self) -> str:
        """Of the hashes of its three files."""
        return json_sha256([file_sha256(self.folder / name) for name in FILES])

    @functools.cached_property
    def architecture(self) -> Architecture:
        path = self.folder / CONFIG
        with contextlib.suppress(ValueError, KeyError, TypeError):
            config = json.loads(path.read_bytes())
            if (config["model_type"], config["hidden_act"]) == ("xlm-roberta", "gelu"):
                kinds = Architecture.__annotations__.items()
                return Architecture(*(kind(config[name]) for name, kind in kinds))
        raise UserError(f"{path} does not describe an XLM-R model, which --encoder needs.")

    def has_masked_piece_head(self) -> bool:
        """A folder may hold the bare encoder."""
        return "lm_head.bias" in self.open_weights().keys()  # noqa: SIM118

    def open_weights(self) -> Any:
        """The safetensors file, memory-mapped."""
        with _needs_extra():
            import safetensors
        try:
            return safetensors.safe_open(self.folder / WEIGHTS, "numpy")
        except safetensors.SafetensorError as error:
            raise UserError(f"{self.folder / WEIGHTS} is damaged: {error}.") from None


def find_encoder(name: str, revision: str = "") -> EncoderSource:
    """A folder of that name wins over the hub. A commit that is already here needs no network."""
    folder = Path(name).expanduser()
    is_folder = folder.exists() or folder.is_absolute() or name.startswith(".")
    if not is_folder:
        folder = _download(name, revision)
    if missing := [file for file in FILES if not (folder / file).is_file()]:
        raise UserError(
            f"--encoder={name} is not an XLM-R model: there is no {folder / missing[0]}."
        )
    return EncoderSource(folder, "" if is_folder else folder.name)


def record_encoder(config: ModelConfig) -> EncoderRecord:
    """Finds the encoder that `config` names, and checks that it is one."""
    source = find_encoder(config.encoder)
    if config.pretrained_layers > (layers := source.architecture.num_hidden_layers):
        raise UserError(
            f"--pretrained_layers={config.pretrained_layers} is too high: "
            f"{config.encoder} has {layers}."
        )
    source.open_weights()
    name = config.encoder if source.revision else source.folder.resolve().name
    return EncoderRecord(name, source.revision, source.sha256, str(source.folder.absolute()))


def open_recorded(record: EncoderRecord) -> EncoderSource:
    """The very files that a model was trained with: where they were last seen, or from the hub."""
    if _is_whole(Path(record.folder)):
        source = EncoderSource(Path(record.folder), record.revision)
    elif record.revision:
        source = find_encoder(record.name, record.revision)
    else:
        raise UserError(
            f"The model's encoder is no longer in {record.folder}. Put it back, or give its new "
            "place as `folder` in the model's encoder.json."
        )
    if source.sha256 != record.sha256:
        raise UserError(f"{source.folder} is not the encoder that this model was trained with.")
    return source


def _is_whole(folder: Path) -> bool:
    return all((folder / file).is_file() for file in FILES)


def _download(name: str, revision: str) -> Path:
    with _needs_extra():
        import huggingface_hub
    fetch = functools.partial(
        huggingface_hub.snapshot_download, name, revision=revision or None, allow_patterns=[*FILES]
    )
    with contextlib.suppress(OSError, ValueError):
        folder = Path(fetch(local_files_only=True))
        if _is_whole(folder):
            return folder
    try:
        # One worker reuses the first connection. Opening more overflows in huggingface-hub 2.10
        # when HF_HUB_ETAG_TIMEOUT is very long, and one file has nearly all of the bytes anyway.
        return Path(fetch(max_workers=1))
    except Exception as error:  # the hub's client passes on those of its HTTP library too
        raise UserError(
            f"--encoder={name} is not a folder, and Hugging Face did not give it "
            f"({type(error).__name__}). Check the name and the network, or name a folder that has "
            f"{', '.join(FILES)}."
        ) from None


@contextlib.contextmanager
def _needs_extra() -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise UserError("--encoder needs more libraries: pip install '.[pretrained]'.") from None
