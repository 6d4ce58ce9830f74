from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from calibrate.pruning import sliced
from edge.networks.published import window
from edge.networks.published.graph import connections, normalised, partitions
from edge.networks.published.shift_gcn import ShiftGCN, TemporalShift, among_joints, neighbours, spiral
from edge.networks.published.st_gcn import STGCN
from edge.networks.published.st_tr import STR, TTR, without_some_keys
from edge.networks.published.transkeleton import TranSkeleton, Unit
from edge.training import choices
from edge.training.published import NETWORKS
from runtime.simulation.body import rotation
from runtime.skeleton import BODY, LIMB_SKELETON, Skeleton
from tests.calibrate.networks import small

NTU_PARENTS = [2, 21, 21, 3, 21, 5, 6, 7, 21, 9, 10, 11, 1, 13, 14, 15, 1, 17, 18, 19, None, 23, 8, 25, 12]
NTU = Skeleton(
    tuple(f"j{joint}" for joint in range(1, 26)),
    tuple((f"j{parent}", f"j{child}") for child, parent in enumerate(NTU_PARENTS, 1) if parent),
)
SECOND_PERSON = 2 * 25 * 3  # the papers' input norm has features for two people; here each person is alone
ARCHITECTURES = [STGCN, STR, TTR, ShiftGCN, TranSkeleton]
VARIANTS = [
    pytest.param(architecture, changes, id=f"{name}-{variant}")
    for arch, variants in choices.VARIANTS.items()
    for name, architecture in NETWORKS[arch].items()
    for variant, changes in variants.items()
    if (name, variant) != ("t_tr", "adjacency")
]


def parameters(network):
    return sum(weight.numel() for weight in network.parameters())


def moving(frames, joints=12):
    torch.manual_seed(1)
    return 0.4 * torch.randn(2, 1, joints, 3) + 0.04 * torch.randn(2, frames, joints, 3).cumsum(1)


@pytest.mark.parametrize(
    ("architecture", "published"),
    [
        (STGCN, 3_098_832),
        (STR, 3_074_826 - SECOND_PERSON),
        (TTR, 1_768_358 - SECOND_PERSON),
        (ShiftGCN, 690_291 - SECOND_PERSON),
    ],
)
def test_parameters_at_full_width_are_the_papers(architecture, published):
    assert parameters(architecture(architecture.Sizes(60, NTU).at_width(1))) == published


def test_transkeleton_has_about_the_parameters_that_its_paper_gives():
    assert round(parameters(TranSkeleton(TranSkeleton.Sizes(60, NTU, frames=64).at_width(1))) / 1e6, 2) == 2.21


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_parameters_grow_as_the_square_of_the_width(architecture):
    narrow, wide = (parameters(architecture(architecture.Sizes(4).at_width(width))) for width in (0.5, 1))
    assert 3.4 < wide / narrow <= 4


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@torch.no_grad()
def test_each_step_equals_the_window_that_ends_there(architecture):
    network, joints, state = small(architecture), moving(12), {}
    joints[:, 3, 0] = 0  # a true zero is not an empty place in the window
    for frame in range(joints.shape[1]):
        scores, state = network.step(joints[:, frame], state)
        torch.testing.assert_close(scores, network.clip(joints[:, : frame + 1])[:, 0])


@pytest.mark.parametrize(("architecture", "changes"), VARIANTS)
def test_a_variant_is_another_network_and_all_its_weights_learn(architecture, changes):
    outputs = []
    for network in (small(architecture).train(), small(architecture, **changes).train()):
        outputs.append(network.clip(moving(8)))
        outputs[-1].square().sum().backward()
        assert all(weight.grad is not None and weight.grad.isfinite().all() for weight in network.parameters())
    assert not torch.allclose(*outputs)


def test_place_height_and_facing_change_no_input():
    features, joints = window.WindowFeatures(LIMB_SKELETON, "+".join(choices.INPUTS)), moving(8)
    other = joints @ torch.from_numpy(rotation(1, 2.0)).float() * 0.65 + torch.tensor([2.0, -1, 4])
    torch.testing.assert_close(features(other), features(joints), atol=0.02, rtol=0)


def test_bones_and_motions_are_differences_of_joints():
    inputs = window.WindowFeatures(LIMB_SKELETON, "+".join(choices.INPUTS))(moving(8))
    joint, bone, joint_motion, bone_motion = inputs.split(3, 3)
    wrist, elbow = BODY.index("left_wrist"), BODY.index("left_elbow")
    torch.testing.assert_close(bone[:, :, wrist], joint[:, :, wrist] - joint[:, :, elbow])
    for points, motion in ((joint, joint_motion), (bone, bone_motion)):
        torch.testing.assert_close(motion, points.diff(dim=1, prepend=points[:, :1]))


@pytest.mark.parametrize(("strategy", "subsets"), [("uniform", 1), ("distance", 2), ("spatial", 3)])
@pytest.mark.parametrize("skeleton", [LIMB_SKELETON, NTU])
def test_a_partition_shares_out_each_joints_neighbours(skeleton, strategy, subsets):
    parts = partitions(skeleton, strategy)
    assert len(parts) == subsets and (parts > 0).sum(0).max() == 1
    torch.testing.assert_close(parts.sum(0), normalised(connections(skeleton)))


def test_the_spatial_partition_tells_inward_from_outward():
    shoulder, elbow, wrist = (BODY.index(f"left_{part}") for part in ("shoulder", "elbow", "wrist"))
    assert partitions(LIMB_SKELETON, "spatial")[:, elbow].nonzero()[:, 1].tolist() == [elbow, shoulder, wrist]


def test_attention_dropout_takes_the_same_keys_from_every_query():
    torch.manual_seed(0)
    weights = without_some_keys(torch.randn(3, 2, 4, 20, 20).softmax(4), 0.5)
    assert ((weights == 0) == (weights[..., :1, :] == 0)).all() and 0.4 < (weights == 0).float().mean() < 0.6
    torch.testing.assert_close(weights.sum(4), torch.ones(3, 2, 4, 20))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(offset=st.floats(-3.4, 3.4), stride=st.sampled_from([1, 2]))
def test_a_learned_shift_interpolates_between_two_frames(offset, stride):
    shift, x = TemporalShift(1, stride, learned=True), np.random.default_rng(0).normal(size=8)
    shift.offsets.data[:] = offset
    wanted = np.interp(np.arange(0, 8, stride) + offset + 0.5 * (stride - 1), np.arange(-1, 9), np.pad(x, 1))
    np.testing.assert_allclose(shift(torch.tensor(x).float().view(1, 8, 1, 1)).detach().flatten(), wanted, atol=1e-5)


def test_a_fixed_shift_moves_five_groups_by_whole_frames():
    frames = torch.arange(8.0).view(1, 8, 1, 1).expand(1, 8, 1, 10)
    assert TemporalShift(10, 1, learned=False)(frames)[0, 4, 0].tolist() == [2, 2, 3, 3, 4, 4, 5, 5, 6, 6]


def test_shifts_among_joints():
    numbers = torch.arange(12.0).view(1, 1, 12, 1).expand(1, 1, 12, 6)
    shifted = among_joints(numbers, spiral(12, 6))
    assert shifted[0, 0, 9].tolist() == [9, 10, 11, 0, 1, 2]
    assert among_joints(shifted, spiral(12, 6, -1)).equal(numbers)
    assert among_joints(numbers, neighbours(LIMB_SKELETON, 6))[0, 0, 1].tolist() == [1, 1, 0, 0, 2, 2]


def test_a_pruned_channel_takes_its_shifts_with_it():
    network, kept = small(ShiftGCN), torch.tensor([1, 4, 6, 7])
    before, after = network.blocks[2], sliced(network, {"early": kept}).blocks[2]
    assert after.spatial.sources.equal(before.spatial.sources[:, kept])
    assert after.temporal.first.offsets.equal(before.temporal.first.offsets[kept])


def test_attention_over_time_stays_inside_its_segment():
    unit, x = Unit(TranSkeleton.Sizes(4, frames=16).at_width(0.25), "early", segment=4), torch.randn(1, 16, 12, 16)
    changed = x.index_add(1, torch.tensor([5]), torch.randn(1, 1, 12, 16))
    assert (unit(x) != unit(changed)).any(3).any(2)[0].nonzero()[:, 0].tolist() == [4, 5, 6, 7]


def test_the_constraint_learns_only_for_connected_joints():
    network = TranSkeleton(replace(TranSkeleton.Sizes(4).at_width(0.25), frames=4))
    network.clip(moving(8)).square().sum().backward()
    assert (network.blocks[0].units[0].spatial.constraint.grad[0] != 0).equal(connections(LIMB_SKELETON) > 0)
