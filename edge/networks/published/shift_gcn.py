"""Shift-GCN (Cheng et al., 2020): channels are shifted among joints and along time, around 1x1 convolutions.

A shift among joints is a Gather and a shift along time is a depthwise convolution, so TensorRT needs no plugin.
Each channel's shifts are stored with its weights, so it keeps them when its neighbours are pruned.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from calibrate.slices import Cut, reads, writes
from edge.networks.published.graph import connections
from edge.networks.published.layers import (
    PLACES,
    STAGES,
    Cuts,
    Norm,
    Place,
    Projection,
    gathered,
    normalises,
    over_time,
)
from edge.networks.published.window import WindowNetwork, WindowSizes, scaled
from runtime.skeleton import Skeleton

REACH = 4  # frames: the furthest that a learned shift may go
FIXED_REACH = 2


@dataclass(frozen=True)
class ShiftGCNSizes(WindowSizes):
    early: int = 64
    middle: int = 128
    late: int = 256
    local: bool = False  # shift among a joint's neighbours, not among all joints
    learned: bool = True  # the shifts along time

    def at_width(self, width: float) -> "ShiftGCNSizes":
        return scaled(self, STAGES, width)


class ShiftGCN(WindowNetwork):
    Sizes = ShiftGCNSizes

    def __init__(self, sizes: ShiftGCNSizes) -> None:
        super().__init__(sizes)
        self.norm = Norm(sizes.channels, sizes.joints)
        self.blocks = nn.Sequential(*(Block(sizes, place) for place in PLACES))
        self.classify = nn.Linear(sizes.late, sizes.outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.classify(self.blocks(self.norm(inputs)).mean((1, 2)))

    def sliceable(self) -> dict[str, list[Cut]]:
        return gathered(self.blocks, list(STAGES))


class Block(nn.Module):
    def __init__(self, sizes: ShiftGCNSizes, place: Place) -> None:
        super().__init__()
        self.place = place
        (inputs, outputs) = place.widths(sizes)
        self.spatial = SpatialUnit(sizes, place)
        self.temporal = TemporalUnit(outputs, place.stride, sizes.learned)
        self.shortcut = Projection(inputs, outputs, place.stride) if place.stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        change = self.temporal(self.spatial(x))
        return (change if self.place.first else change + self.shortcut(x)).relu()

    def cuts(self) -> Cuts:
        yield from self.spatial.cuts("spatial", *self.place)
        yield from self.temporal.cuts("temporal", self.place.stage)
        if self.place.stride > 1:
            yield from Projection.cuts("shortcut", *self.place)


class SpatialUnit(nn.Module):
    sources: Tensor
    returns: Tensor | None

    def __init__(self, sizes: ShiftGCNSizes, place: Place) -> None:
        super().__init__()
        joints = sizes.joints
        (inputs, outputs) = place.widths(sizes)
        self.register_buffer("sources", neighbours(sizes.skeleton, inputs) if sizes.local else spiral(joints, inputs))
        self.register_buffer("returns", None if sizes.local else spiral(joints, outputs, -1))
        self.mask = nn.Parameter(torch.zeros(joints, inputs))
        self.mix = nn.Linear(inputs, outputs)
        self.norm = Norm(outputs, joints)
        self.shortcut = Projection(inputs, outputs) if place.widens else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        mixed = self.mix(among_joints(x, self.sources) * (self.mask.tanh() + 1).to(x.dtype))
        mixed = mixed if self.returns is None else among_joints(mixed, self.returns)
        return (self.norm(mixed) + self.shortcut(x)).relu()

    def cuts(self, name: str, source: str, target: str) -> Cuts:
        yield source, [Cut(f"{name}.sources", 1), Cut(f"{name}.mask", 1), *reads(f"{name}.mix")]
        yield target, [*writes(f"{name}.mix"), *normalises(f"{name}.norm", len(self.mask))]
        if self.returns is not None:
            yield target, [Cut(f"{name}.returns", 1)]
        if source != target:
            yield from Projection.cuts(f"{name}.shortcut", source, target)


class TemporalUnit(nn.Module):
    def __init__(self, width: int, stride: int, learned: bool) -> None:
        super().__init__()
        self.before = Norm(width)
        self.mix = nn.Linear(width, width)
        self.after = Norm(width)
        self.first = TemporalShift(width, 1, learned)
        self.second = TemporalShift(width, stride, learned)

    def forward(self, x: Tensor) -> Tensor:
        return self.after(self.second(self.mix(self.first(self.before(x))).relu()))

    def cuts(self, name: str, size: str) -> Cuts:
        yield size, [Cut(f"{name}.first.offsets", 0), Cut(f"{name}.second.offsets", 0), *reads(f"{name}.mix")]
        yield size, [*normalises(f"{name}.before"), *writes(f"{name}.mix"), *normalises(f"{name}.after")]


class TemporalShift(nn.Module):
    """Each channel reads from its own offset in time. Between two frames it interpolates."""

    offsets: Tensor

    def __init__(self, channels: int, stride: int, learned: bool) -> None:
        super().__init__()
        self._stride = stride
        self._reach = REACH if learned else FIXED_REACH
        self._centre = 0.5 if learned and stride > 1 else 0  # of the two frames that one output stands for
        if learned:
            self.offsets = nn.Parameter(2 * torch.rand(channels) - 1)
        else:
            groups = torch.arange(channels) * (2 * FIXED_REACH + 1) // channels
            self.register_buffer("offsets", groups.float() - FIXED_REACH)

    def forward(self, x: Tensor) -> Tensor:
        offsets = self.offsets + self._centre
        taps = torch.arange(-self._reach, self._reach + 1, device=x.device)
        kernel = (1 - (taps - offsets.clamp(-self._reach, self._reach)[:, None]).abs()).relu()
        return over_time(x, kernel[:, None, :, None], None, self._stride, groups=len(kernel))


def among_joints(x: Tensor, sources: Tensor) -> Tensor:
    """Channel c of joint v comes from joint `sources[v, c]`."""
    places = sources * sources.shape[1] + torch.arange(sources.shape[1], device=x.device)
    frames = x.reshape(-1, places.numel())  # on a CPU, torch selects twice as fast from a matrix
    return frames.index_select(1, places.flatten()).view(x.shape)


def spiral(joints: int, channels: int, direction: int = 1) -> Tensor:
    """The non-local shift: channel c moves by c joints."""
    return (torch.arange(joints)[:, None] + direction * torch.arange(channels)) % joints


def neighbours(skeleton: Skeleton, channels: int) -> Tensor:
    """The local shift: a joint keeps one group of its channels, and takes one from each neighbour."""
    rows = []
    for joint, linked in enumerate(connections(skeleton)):
        givers = torch.tensor([joint, *(other for other in linked.nonzero()[:, 0].tolist() if other != joint)])
        rows.append(givers[torch.arange(channels) * len(givers) // channels])
    return torch.stack(rows)
