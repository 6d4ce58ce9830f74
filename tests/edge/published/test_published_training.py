import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.cli import main
from edge.data.sequences import Clip, PoseSequence
from edge.networks.published.shift_gcn import TemporalShift
from edge.training import loop, windows
from edge.training.fit import fit
from edge.training.published import PAPERS, training_setup
from edge.training.recipe import Recipe
from edge.training.windows import Windows, seen_anew
from edge.whole_clips import interpolated
from runtime.skeleton import LIMB_SKELETON

ACTIONS = ["idle", "rise", "sink"]
POSE = np.random.default_rng(0).normal(0, 0.3, (12, 3))


def sequence(label, direction):
    """The left wrist alone moves."""
    xyz = np.repeat(POSE[None], 20, 0)
    xyz[:, 2, 1] += direction * np.linspace(0, 3, 20)
    return PoseSequence([Clip(xyz.astype(np.float32), label, "one_way", mirror=None)], "")


SEQUENCES = [sequence("rise", 1), sequence("sink", -1), sequence("sink", -1), sequence("sink", -1), sequence(None, 5)]


def made(arch, **recipe):
    return training_setup(Recipe(arch, **recipe), ACTIONS, LIMB_SKELETON, spans=640)


def test_a_window_is_named_for_what_happens_at_its_end(monkeypatch):
    monkeypatch.setattr(windows, "seen_anew", lambda joints, *_: joints)
    batch = Windows.of(SEQUENCES, ACTIONS, LIMB_SKELETON, frames=34, seed=0, batch_size=300)[0]
    height, names = batch.joints[:, :, 2, 1] - batch.joints[:, :, 3, 1], batch.names[:, 0]
    assert (height[:, -1] - height[:, -2]).round(decimals=5).sign().tolist() == [(0, 1, -1)[name] for name in names]
    assert height[names == 0, -windows.STILL_FOR :].std(1).max() < 1e-5
    idle, rise, sink = names.bincount().tolist()
    assert 15 < idle < 50 and abs(rise - sink) < 45  # however many examples each has


def test_a_whole_clip_fills_its_window_and_is_never_idle(monkeypatch):
    monkeypatch.setattr(windows, "seen_anew", lambda joints, *_: joints)
    batch = made("shift-gcn", whole_clips=52, batch=100).batches(SEQUENCES, 0)[0]
    assert batch.joints.shape == (100, 52, 12, 3) and batch.names.min() > 0
    travel = (batch.joints[:, -1, 2, 1] - batch.joints[:, 0, 2, 1]) * torch.tensor([0, 1, -1])[batch.names[:, 0]]
    assert travel.min() > 1.8 and travel.max() <= 3


def test_a_batch_size_sets_a_papers_epoch():
    assert made("transkeleton", paper=True, width=0.06, batch=16).schedule.steps == 70 * 40


def test_a_step_always_gets_the_same_batch():
    first, again, other = (Windows.of(SEQUENCES, ACTIONS, LIMB_SKELETON, 34, seed) for seed in (0, 0, 1))
    assert first[5].joints.equal(again[5].joints)
    assert not first[5].joints.equal(first[6].joints) and not first[5].joints.equal(other[5].joints)


def test_flat_points_stay_flat():
    seen = seen_anew(np.tile(POSE * (1, 1, 0), (4, 5, 1, 1)), True, np.random.default_rng(0))
    assert np.abs(seen[..., 2]).max() < 1e-6 < seen[..., :2].std()


@settings(max_examples=20, derandomize=True)
@given(st.lists(st.floats(-5, 15), min_size=1, max_size=6))
def test_interpolation_is_numpys(at):
    xyz = np.random.default_rng(0).normal(size=(9, 1, 1))
    np.testing.assert_allclose(interpolated(xyz, np.array(at)).ravel(), np.interp(at, range(9), xyz.ravel()), atol=1e-9)


def test_an_ensemble_has_a_network_for_each_input():
    networks = made("st-tr", inputs=("joint+bone", "bone-motion"), variant=("relative",)).networks
    assert {name: (each.sizes.channels, each.sizes.relative) for name, each in networks.items()} == {
        "s_tr_joint_and_bone": (6, True),
        "s_tr_bone_motion": (3, True),
        "t_tr_joint_and_bone": (6, True),
        "t_tr_bone_motion": (3, True),
    }


def test_shift_gcns_paper_has_four_streams_three_decays_and_three_drops():
    paper = made("shift-gcn", paper=True)
    assert [each.sizes.late for each in paper.networks.values()] == [256] * 4
    assert paper.schedule.steps == 140 * 10
    rates = [paper.schedule.rate_at(step) for step in (0, 599, 600, 800, 1000)]
    assert rates == pytest.approx([1, 1, 0.1, 0.01, 0.001])
    (optimiser,) = paper.schedule.optimisers(paper.networks["shift_gcn_joint"])
    decays = {group["weight_decay"]: len(group["params"]) for group in optimiser.param_groups}
    assert (decays[0], decays[1e-3], len(decays)) == (10, 10, 3)


@pytest.mark.parametrize("precision", [None, torch.float16])
def test_shift_gcns_offsets_move_at_one_pace_whatever_scales_the_loss(precision, monkeypatch):
    monkeypatch.setattr(loop, "_low_precision", lambda device: precision)
    torch.manual_seed(0)
    shift = TemporalShift(6, 1, learned=True)
    before = shift.offsets.detach().clone()
    frames = torch.randn(2, 8, 3, 6)
    (uphill,) = torch.autograd.grad(shift(frames).square().mean(), shift.offsets)
    schedule = PAPERS["shift-gcn"].schedule(spans=1, steps=1)
    loop.optimise(shift, lambda step, device: shift(frames.to(device)).float().square().mean() / 100, schedule)
    nesterovs_first_step = 0.1 * 1.9 * 0.01
    torch.testing.assert_close(before - shift.offsets, nesterovs_first_step * uphill.sign(), rtol=0.02, atol=0)


@pytest.mark.parametrize("arch", PAPERS)
def test_a_papers_recipe_takes_a_step(arch):
    paper = made(arch, paper=True, width=0.06, steps=1, inputs=("bone",))
    batches = Windows.of(SEQUENCES, ACTIONS, LIMB_SKELETON, paper.batches(SEQUENCES, 0).frames, 0, batch_size=2)
    before = [each.classify.weight.clone() for each in paper.networks.values()]
    fit(paper.networks, batches.__getitem__, paper.schedule)
    assert not any(map(torch.equal, before, (each.classify.weight for each in paper.networks.values())))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--variant", "local"], "st-gcn has no variant 'local'; give --variant uniform, distance"),
        (["--variant", "uniform,distance"], "uniform and distance exclude each other"),
    ],
)
def test_a_wrong_variant_is_refused_before_any_data_is_read(tmp_path, caplog, flags, message):
    assert main(["train", "no-such-folder", "--out", str(tmp_path / "model"), "--arch", "st-gcn", *flags]) == 2
    assert message in caplog.text
