"""Hugging Face's Marian in PyTorch, with fused AdamW and cached `generate`."""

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
                ("ffn_dim", 4 * workload["width"]),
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

    def train(self, batch: Batch, variant: str) -> int:
        source = _tensor(batch["sources"])
        return self._update(source, source != 0, _tensor(batch["targets"]), variant)

    def back_translation(self, batch: Batch, variant: str) -> int:
        target, length = _tensor(batch["targets"]), batch["output_length"]
        self.model.eval()
        with torch.no_grad(), _precision(variant):
            source = self.model.generate(
                target, attention_mask=target != 0, min_new_tokens=length, max_new_tokens=length
            )[:, 1:]
        assert source.shape[1] == length
        return self._update(source, torch.ones_like(source), target, variant)

    def _update(self, source: Any, mask: Any, target: Any, variant: str) -> int:
        self.model.train()
        previous = torch.nn.functional.pad(target[:, :-1], (1, 0), value=2)
        with _precision(variant):
            logits = self.model(source, mask, previous, use_cache=False).logits
            loss = torch.nn.functional.cross_entropy(
                logits.flatten(0, 1),
                target.flatten(),
                ignore_index=0,
                label_smoothing=LABEL_SMOOTHING,
            )
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        return int((target != 0).sum())


def _tensor(rows: list[list[int]]) -> Any:
    return torch.tensor(pad(rows), device=DEVICE)


def _precision(variant: str) -> Any:
    return torch.autocast(DEVICE, torch.bfloat16, enabled=variant == "bfloat16")


if __name__ == "__main__":
    serve(PyTorch)
