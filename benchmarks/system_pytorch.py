"""Hugging Face's Marian in PyTorch, with fused AdamW and cached `generate`.

A variant is a type, such as `bfloat16`, or `compiled_` and a type, which adds `torch.compile`.
"""

import contextlib
import functools
from typing import Any

import torch
import transformers
from protocol import DROPOUT, LABEL_SMOOTHING, LEARNING_RATE, Batch, pad, serve

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class PyTorch:
    version = f"PyTorch {torch.__version__}, transformers {transformers.__version__}, {DEVICE}"

    def __init__(self, workload: dict[str, Any]) -> None:
        sizes = {
            f"{side}_{name}": value
            for side in ("encoder", "decoder")
            for name, value in (
                ("layers", workload["layers"]),
                ("attention_heads", workload["heads"]),
                ("ffn_dim", workload["feed_forward"]),
            )
        }
        config = transformers.MarianConfig(
            vocab_size=workload["vocab_size"],
            d_model=workload["width"],
            activation_function="relu",
            dropout=DROPOUT,
            pad_token_id=0,
            decoder_start_token_id=2,
            eos_token_id=3,
            forced_eos_token_id=None,
            **sizes,
        )
        self.model = transformers.MarianMTModel(config).to(DEVICE)
        self.optimizer = torch.optim.AdamW(self.model.parameters(), LEARNING_RATE, fused=True)
        self.encoder = workload["encoder"]
        self.compiled_loss = torch.compile(self._loss)

    def train(self, batch: Batch, variant: str) -> int:
        source = _tensor(batch["sources"])
        return self._update(source, source != 0, _tensor(batch["targets"]), variant)

    def back_translation(self, batch: Batch, variant: str) -> int:
        target = _tensor(batch["targets"])
        source = self._generate(target, batch["output_length"], variant, 1)
        return self._update(source, torch.ones_like(source, dtype=torch.bool), target, variant)

    def decode(self, batch: Batch, variant: str, beam: int) -> int:
        output = self._generate(_tensor(batch["sources"]), batch["output_length"], variant, beam)
        return output.cpu().numel()

    def encode(self, batch: Batch, variant: str) -> int:
        ids = _tensor(batch["encoder_ids"])
        lengths = torch.tensor([len(row) for row in batch["encoder_ids"]], device=DEVICE)
        mask = torch.arange(ids.shape[1], device=DEVICE) < lengths[:, None]
        with torch.inference_mode():
            states = self._encoder.to(_dtype(variant))(ids.where(mask, 1), mask).last_hidden_state
        return len(states[mask].cpu())

    @functools.cached_property
    def _encoder(self) -> Any:
        sizes = {"num_hidden_layers": self.encoder["layers"], "add_pooling_layer": False}
        return transformers.AutoModel.from_pretrained(self.encoder["name"], **sizes).to(DEVICE)

    def _generate(self, source: Any, length: int, variant: str, beam: int) -> Any:
        self.model.eval()
        lengths = {"min_new_tokens": length, "max_new_tokens": length}
        with torch.no_grad(), _precision(variant):
            output = self.model.generate(
                source, attention_mask=source != 0, num_beams=beam, **lengths
            )
        assert output.shape[1] == 1 + length
        return output[:, 1:]

    def _update(self, source: Any, mask: Any, target: Any, variant: str) -> int:
        self.model.train()
        loss = self.compiled_loss if variant.startswith("compiled_") else self._loss
        with _precision(variant):
            value = loss(source, mask, target)
        value.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        return int((target != 0).sum())

    def _loss(self, source: Any, mask: Any, target: Any) -> Any:
        previous = torch.nn.functional.pad(target[:, :-1], (1, 0), value=2)
        logits = self.model(source, mask, previous, use_cache=False).logits
        return torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), target.flatten(), ignore_index=0, label_smoothing=LABEL_SMOOTHING
        )


def _tensor(rows: list[list[int]]) -> Any:
    return torch.tensor(pad(rows), device=DEVICE)


def _dtype(variant: str) -> Any:
    return getattr(torch, variant.removeprefix("compiled_"))


def _precision(variant: str) -> Any:
    dtype = _dtype(variant)
    return contextlib.nullcontext() if dtype == torch.float32 else torch.autocast(DEVICE, dtype)


if __name__ == "__main__":
    serve(PyTorch)
