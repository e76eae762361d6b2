"""How often Algorithm 1 draws each corpus (section 6.3)."""

from collections.abc import Sequence

from umt_tf.batches.updates import Corpus, Kind
from umt_tf.config.training import TrainingConfig


def shares(corpora: Sequence[Corpus], config: TrainingConfig) -> dict[Corpus, float]:
    """Monolingual or parallel by a coin; then uniformly, or by size^(1/temperature)."""
    mono = {corpus: 1.0 for corpus in corpora if corpus.kind is Kind.MONOLINGUAL}
    parallel = {c: c.size ** (1 / config.temperature) for c in corpora if c not in mono}
    for corpus in parallel:
        parallel[corpus] *= config.synthetic_weight if corpus.kind is Kind.SYNTHETIC else 1  # ours
    mono_share = config.mono_share if mono and parallel else float(bool(mono))
    return {
        corpus: share * weight / sum(weights.values())
        for weights, share in ((mono, mono_share), (parallel, 1 - mono_share))
        for corpus, weight in weights.items()
    }
