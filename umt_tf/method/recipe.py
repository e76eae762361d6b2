"""All settings of a run."""

import dataclasses
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from umt_tf.config.bridge import BridgeConfig
from umt_tf.config.data import DataConfig
from umt_tf.config.model import ModelConfig
from umt_tf.config.options import Options, spell
from umt_tf.config.search import SearchConfig
from umt_tf.config.training import TrainingConfig
from umt_tf.errors import UserError
from umt_tf.method.stage import Stage
from umt_tf.method.stages import Stage1, Stage2, Stage3

_REGISTERED: dict[str, type[Stage]] = {}


def register_stage[StageType: type[Stage]](stage: StageType) -> StageType:
    """Gives a new stage its flags. A recipe that sets any of them runs it after stage 3."""
    if stage.name in Recipe.own_section_types():
        raise UserError(f"A recipe has '{stage.name}' already. Give the stage another name.")
    _REGISTERED[stage.name] = stage
    return stage


@dataclass(frozen=True)
class Recipe:
    """All settings of a run."""

    data: DataConfig = DataConfig()
    bridge: BridgeConfig = BridgeConfig()
    model: ModelConfig = ModelConfig()
    training: TrainingConfig = TrainingConfig()
    stage1: Stage1 = Stage1()
    stage2: Stage2 = Stage2()
    stage3: Stage3 = Stage3()
    search: SearchConfig = SearchConfig()
    more_stages: tuple[Stage, ...] = ()

    def __post_init__(self) -> None:
        for name, kind in self.own_section_types().items():
            if type(getattr(self, name)) is not kind:
                raise UserError(f"A recipe's {name} must be a {kind.__name__}.")
        # A run stores flags, from which only this order can be read back.
        kinds = [type(stage) for stage in self.more_stages]
        if kinds != [kind for kind in _REGISTERED.values() if kind in kinds]:
            raise UserError(
                "A recipe's more_stages must each have been given to register_stage, and stand "
                "in the order of their registration."
            )
        object.__setattr__(self, "more_stages", tuple(self.more_stages))

    @property
    def sections(self) -> dict[str, Options]:
        own = {name: getattr(self, name) for name in self.own_section_types()}
        return own | {stage.name: stage for stage in self.more_stages}

    @property
    def stages(self) -> list[Stage]:
        """In the order that they run."""
        return [section for section in self.sections.values() if isinstance(section, Stage)]

    def stages_up_to(self, last: str | None) -> list[str]:
        names = [stage.name for stage in self.stages]
        if last and last not in names:
            raise UserError(f"--last_stage={last} is not one of {', '.join(names)}.")
        return names[: names.index(last) + 1] if last else names

    def stages_with_steps(self) -> list[str]:
        """All up to the last that has steps. One after it would only hand the weights on."""
        busy = [stage for stage in self.stages if any(stage.phases().values())] or self.stages[:1]
        return self.stages_up_to(busy[-1].name)

    @classmethod
    def section_types(cls) -> dict[str, type[Options]]:
        """Every group of flags that a recipe can have."""
        return {**cls.own_section_types(), **_REGISTERED}

    @classmethod
    def stage_names(cls) -> tuple[str, ...]:
        """Every stage that a recipe can have."""
        return tuple(name for name, kind in cls.section_types().items() if issubclass(kind, Stage))

    @classmethod
    def fields_by_flag(cls) -> dict[str, dataclasses.Field[Any]]:
        """Every flag that a recipe can have."""
        sections = (kind.fields_by_flag() for kind in cls.section_types().values())
        return {flag: field for section in sections for flag, field in section.items()}

    @classmethod
    def from_stored(cls, flags: Mapping[str, Any]) -> Self:
        """Flags that are younger than `flags` get the values that do what was done then."""
        former: dict[str, Any] = {}
        for section in cls.from_flags(flags).sections.values():
            former |= section.former_values()
        return cls.from_flags(former | dict(flags))

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any]) -> Self:
        """Takes the recipe's flags and passes over the others."""
        own: dict[str, Any] = {
            name: kind.from_flags(flags) for name, kind in cls.own_section_types().items()
        }
        named = (s for s in _REGISTERED.values() if not flags.keys().isdisjoint(s.fields_by_flag()))
        return cls(**own, more_stages=tuple(stage.from_flags(flags) for stage in named))

    def as_flags(self) -> dict[str, Any]:
        sections = (section.as_flags() for section in self.sections.values())
        return {flag: value for section in sections for flag, value in section.items()}

    def as_flag_file(self) -> str:
        lines = []
        for section in self.sections.values():
            lines += [f"# {line}" for line in (section.__doc__ or "").splitlines()[:1]]
            for flag, field in section.fields_by_flag().items():
                value = getattr(section, field.name)
                items = value if field.metadata["repeated"] else [value]
                lines += [f"--{flag}={shlex.quote(spell(item))}" for item in items]
        return "\n".join(lines) + "\n"

    @classmethod
    def own_section_types(cls) -> dict[str, type[Options]]:
        fields = dataclasses.fields(cls)
        return {f.name: type(f.default) for f in fields if isinstance(f.default, Options)}
