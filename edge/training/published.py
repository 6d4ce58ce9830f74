"""How the published models are trained: quickly on a CPU by default, or as their papers did."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer

from edge.networks.network import Network
from edge.networks.published.shift_gcn import ShiftGCN, SpatialUnit, TemporalShift
from edge.networks.published.st_gcn import STGCN
from edge.networks.published.st_tr import STR, TTR
from edge.networks.published.transkeleton import TranSkeleton
from edge.training.choices import INPUTS, VARIANTS
from edge.training.loop import Schedule, quick_schedule, stepped
from edge.training.ranks import world
from edge.training.recipe import Recipe, TrainingSetup
from edge.training.windows import BATCH_SIZE, WholeClips, Windows
from runtime.errors import InputError
from runtime.skeleton import Skeleton

NETWORKS: dict[str, dict[str, type[Network]]] = {
    "st-gcn": {"st_gcn": STGCN},
    "st-tr": {"s_tr": STR, "t_tr": TTR},
    "shift-gcn": {"shift_gcn": ShiftGCN},
    "transkeleton": {"transkeleton": TranSkeleton},
}
# What two cores can train in a few minutes. One network sees all the inputs, and dropout would only slow it.
WIDTH = 0.25
RATE = 8e-3
STEPS = {"st-gcn": 2000, "st-tr": 1200, "shift-gcn": 2000, "transkeleton": 2000}  # ST-TR is two networks
ALL_IN_ONE = ("joint+bone+joint-motion",)
WEIGHT_DECAY = 1e-4
OFFSET_GRADIENT = 0.01


@dataclass(frozen=True)
class Paper:
    """A paper's recipe for NTU RGB+D."""

    inputs: tuple[str, ...]
    frames: int  # their 300 frames are 10 s, as are 152 of ours
    spacing: int
    batch: int
    epochs: int
    drops: tuple[int, ...]  # the epochs at which the rate is divided by 10
    width: float = 1.0
    adam: bool = False

    def schedule(self, spans: int, steps: int | None) -> Schedule:
        """A given number of steps stretches or shrinks the whole schedule."""
        total = steps or self.epochs * math.ceil(spans / self.batch)
        return Schedule(total, self._optimisers, stepped(total, self.epochs, self.drops))

    def _optimisers(self, module: nn.Module) -> list[Optimizer]:
        if self.adam:
            return [torch.optim.Adam(module.parameters(), 1e-3, weight_decay=WEIGHT_DECAY)]
        decays = {id(weight): decay for part in module.modules() for weight, decay in _own_decays(part)}
        groups: dict[float, list[nn.Parameter]] = {}
        for weight in module.parameters():
            groups.setdefault(decays.get(id(weight), WEIGHT_DECAY), []).append(weight)
        grouped = [{"params": weights, "weight_decay": decay} for decay, weights in groups.items()]
        optimiser = torch.optim.SGD(grouped, 0.1, momentum=0.9, nesterov=True)
        optimiser.register_step_pre_hook(lambda *_: _keep_signs_of_offsets(module))
        return [optimiser]


PAPERS = {
    "st-gcn": Paper(("joint",), 152, 1, batch=64, epochs=80, drops=(10, 50)),
    "st-tr": Paper(("joint+bone",), 152, 1, batch=32, epochs=120, drops=(60, 90), width=2),
    "shift-gcn": Paper(INPUTS, 152, 1, batch=64, epochs=140, drops=(60, 80, 100)),
    "transkeleton": Paper(("joint",), 64, 1, batch=64, epochs=70, drops=(50, 60), adam=True),
}


def training_setup(recipe: Recipe, actions: Sequence[str], skeleton: Skeleton, spans: int) -> TrainingSetup:
    """`spans` is the number of training examples, which makes a paper's epoch."""
    require_possible(recipe)
    paper = PAPERS[recipe.arch] if recipe.paper else None
    if paper and recipe.batch:
        paper = replace(paper, batch=recipe.batch)
    streams = recipe.inputs or (paper.inputs if paper else ALL_IN_ONE)
    networks = {
        name if len(streams) == 1 else f"{name}_{inputs.replace('+', '_and_').replace('-', '_')}": architecture(
            _sizes(architecture.Sizes(len(actions), skeleton, inputs), recipe, paper)
        )
        for name, architecture in NETWORKS[recipe.arch].items()
        for inputs in streams
    }
    schedule = (
        paper.schedule(spans, recipe.steps) if paper else quick_schedule(recipe.steps or STEPS[recipe.arch], RATE)
    )
    frames = next(iter(networks.values())).sizes.span
    batch_size = math.ceil(paper.batch / world()) if paper else recipe.batch or BATCH_SIZE
    windows = WholeClips if recipe.whole_clips else Windows
    return TrainingSetup(
        networks, lambda sequences, seed: windows.of(sequences, actions, skeleton, frames, seed, batch_size), schedule
    )


def require_possible(recipe: Recipe) -> None:
    """It needs no data, so it can be asked before any is read."""
    if recipe.simulate:
        raise InputError(f"{recipe.arch} learns from recordings alone; leave out --simulate, or --arch")
    variants = VARIANTS[recipe.arch]
    changed = dict[str, str]()
    for variant in recipe.variant:
        if variant not in variants:
            raise InputError(f"{recipe.arch} has no variant {variant!r}; give --variant {', '.join(variants)}")
        for size in variants[variant]:
            if changed.setdefault(size, variant) != variant:
                raise InputError(f"the variants {changed[size]} and {variant} exclude each other; give one of them")


def _sizes(sizes: Any, recipe: Recipe, paper: Paper | None) -> Any:
    if paper:
        sizes = replace(sizes, frames=paper.frames, spacing=paper.spacing)
    elif hasattr(sizes, "dropout"):
        sizes = replace(sizes, dropout=0.0)
    if recipe.whole_clips:
        sizes = replace(sizes, frames=recipe.whole_clips, spacing=1, whole_clips=True)
    for variant in recipe.variant:
        sizes = replace(sizes, **VARIANTS[recipe.arch][variant])
    return sizes.at_width(recipe.width or (paper.width if paper else WIDTH))


def _own_decays(part: nn.Module) -> list[tuple[torch.Tensor, float]]:
    """Shift-GCN's exceptions to the one weight decay."""
    return [(part.mix.weight, 1e-3), (part.mask, 0.0)] if isinstance(part, SpatialUnit) else []


def _keep_signs_of_offsets(module: nn.Module) -> None:
    """Shift-GCN's offsets move at one pace. In the backward pass, FP16's loss scale would divide that pace."""
    for part in module.modules():
        if isinstance(part, TemporalShift) and part.offsets.grad is not None:
            part.offsets.grad.sign_().mul_(OFFSET_GRADIENT)
