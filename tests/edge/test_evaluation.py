import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import evaluation
from edge.cli import main
from edge.commands import evaluate as command
from edge.evaluation import ClipSteps, Measures, evaluate
from edge.figures import Evaluation, calibration_error, matches
from edge.whole_count import reading_of
from runtime.dataset import read_dataset
from runtime.events import Event
from runtime.recognition.decoder import Decoder
from runtime.recognition.settings import Counting
from runtime.recognition.vocabulary import AGAIN, DONE, SECONDS
from runtime.recognizer import Recognizer
from runtime.simulation import arms, legs
from runtime.simulation.body import perform
from tests.recordings import recording

SETS = {"squat": (legs.squat, 3), "arm_raise": (arms.arm_raise, 5), "kick": (legs.kick, 1)}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """Two sets with a span for each repetition, a clip, and a span too short to use."""
    folder, rng = tmp_path_factory.mktemp("dataset"), np.random.default_rng(1)
    rows = ["recording,label,start,end,subject,split", "kick.csv,clap,0.1,0.11,2,test", "kick.csv,,,,3,test"]
    for label, (movement, count) in SETS.items():
        motion = movement(rng)
        parts = [perform(motion, 30, rng)[0] for _ in range(count)]
        (folder / f"{label}.csv").write_text(recording(np.concatenate(parts)))
        ends = np.cumsum([0, *map(len, parts)]) / 30
        rows += [f"{label}.csv,{label},{ends[n]:.3f},{ends[n + 1]:.3f},1,test" for n in range(count)]
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture
def summary(dataset, capsys):
    def run(*options):
        assert main(["evaluate", "shipped", str(dataset), "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_names_and_both_counts(summary):
    figures = summary("--whole-count")
    assert (figures["clips"], figures["sets"], figures["skipped"]) == (9, 2, 1)
    assert figures["confusion"] == np.diag([5, 1, 3]).tolist()
    assert figures["event_recall"] == figures["count_exact"] == figures["whole_count_exact"] == 1


def test_a_part_alone_gives_the_same_figures(summary):
    whole, clips, events = summary(), summary("--only", "clips"), summary("--only", "events")
    assert (clips["confusion"], clips["event_recall"]) == (whole["confusion"], None)
    assert (events["calibration_error"], events["accuracy"]) == (whole["calibration_error"], None)


def test_scores_are_the_same_from_the_live_loop_in_a_batch_and_alone(recognizer, dataset):
    steps, _ = evaluation.traced(recognizer, read_dataset(dataset)[2])
    spans = [(0, 40), (9, 30), (0, 5), *((n, 3 * n + 5) for n in range(6))]  # more than one batch holds
    clips = [ClipSteps("", steps[first:last], fresh=False) for first, last in spans]

    def scores(clips):
        return [[step.scores for step in each] for each in evaluation._from_a_fresh_state(recognizer, clips)]

    together = scores(clips)
    np.testing.assert_allclose(together[0], [step.scores for step in steps[:40]], atol=1e-5)
    for clip, in_a_batch in zip(clips, together, strict=True):
        np.testing.assert_allclose(in_a_batch, scores([clip])[0], atol=1e-5)


def test_two_labelled_sets_are_two_counts_and_a_bystander_is_mentioned(recognizer, tmp_path, caplog):
    rng = np.random.default_rng(1)
    motion = legs.squat(rng)
    first, second = (np.concatenate([perform(motion, 30, rng)[0] for _ in range(count)]) for count in (4, 3))
    rows = recording(np.concatenate([first, first[[-1] * 300], second])).splitlines()
    other = recording(first[[0] * 400] + 2).splitlines()[1:]
    rows = sorted(
        [f"{row},1" for row in rows[1:]] + [f"{row},2" for row in other], key=lambda row: float(row.split(",")[0])
    )
    (tmp_path / "a.csv").write_text("\n".join([recording(first).splitlines()[0] + ",person", *rows]))
    later = len(first) / 30 + 10
    labels = f"a.csv,squat,0,{len(first) / 30},4\na.csv,squat,{later},{later + len(second) / 30},3"
    (tmp_path / "labels.csv").write_text(f"recording,label,start,end,count\n{labels}")
    assert evaluate(recognizer, read_dataset(tmp_path)).sets == [(4, 4), (3, 3)]
    assert "taken to be person 1's" in caplog.text


def test_workers_give_the_same_figures_and_warnings(recognizer, dataset, monkeypatch, caplog):
    monkeypatch.setattr(evaluation, "BYTES_A_GROUP", 1)
    monkeypatch.setattr(evaluation, "workers_for", lambda _: 2)
    groups = list(evaluation.groups_of(read_dataset(dataset)))
    shared = Evaluation.of(evaluation.evaluate_groups(recognizer, Recognizer, groups, Measures()))
    assert caplog.text.count("too short") == 1
    assert shared == evaluate(recognizer, read_dataset(dataset))


def test_the_text_and_the_picture(dataset, tmp_path, capsys):
    arguments = ["evaluate", "shipped", str(dataset), "--only", "clips", "--whole-count"]
    assert main([*arguments, "--confusion", str(tmp_path / "matrix.png")]) == 0
    assert (tmp_path / "matrix.png").read_bytes().startswith(b"\x89PNG")
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"Clip accuracy 1.000", "Sets counted exactly 1.000", "3 squat . . 3"} <= set(lines)


@pytest.mark.parametrize(("weight", "name"), [(0.2, "squat"), (1.0, "unknown")])
def test_a_doubtful_clip_is_named_as_the_loop_names_it(recognizer, dataset, weight, name):
    model = replace(recognizer.model, decoding=replace(recognizer.model.decoding, unknown_weight=weight))
    scores = np.array([{"squat": 0.4, "unknown": 0.6}.get(action, 0) for action in model.vocabulary.actions])
    squats = next(each for each in read_dataset(dataset) if each.path.stem == "squat")
    steps = [step._replace(scores=scores) for step in evaluation.traced(recognizer, squats)[0]]
    decoder = Decoder(model, Counting(), "", 0, map(str, itertools.count()))
    events = [event for step in steps for event in decoder.update(step)] + decoder.finish()
    assert (events[-1].action, evaluation._name(model, steps)[0]) == (name, name)


def test_a_clip_is_called_sit_to_stand_only_where_the_data_has_that_name():
    sitting = Evaluation([("sit_down", "sit_down")], wholes=["sit_to_stand"])
    repeating = Evaluation([("sit_to_stand", "stand_up")], wholes=["sit_to_stand"])
    assert Evaluation.of([sitting]).clips == [("sit_down", "sit_down")]
    assert [given for _, given in Evaluation.of([sitting, repeating]).clips] == ["sit_to_stand"] * 2


def test_a_wide_matrix_becomes_a_list_of_mistakes():
    matrix = np.eye(40, dtype=int)
    matrix[3, 7], matrix[9, 0] = 2, 5
    lines = command._confusion({"labels": [f"a{n}" for n in range(40)], "confusion": matrix.tolist()})
    assert [line.strip() for line in lines[2:]] == ["5 a9 taken for a0", "2 a3 taken for a7"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--split", "test", "--split", "val"], "the split validation (there are: test)"),
        (["--split", "tset"], "looks like test"),
        (["--confusion", "labels.csv"], "end its name in .png"),
        (["--confusion", "matrix.png", "--only", "events"], "is of clips"),
    ],
)
def test_bad_options(dataset, caplog, options, message):
    assert main(["evaluate", "shipped", str(dataset), *options]) == 2
    assert message in caplog.text


@given(st.integers(1, 12), st.integers(4, 60), st.integers(0, 30), st.floats(-3, 3))
def test_the_whole_count_trusts_a_period_only_where_a_repetition_ends(count, period, rest, nonsense):
    one = np.full((period + rest, 4), -9.0)
    one[:period, AGAIN], one[:, SECONDS] = 9, nonsense
    one[period - 1, [DONE, SECONDS]] = 9, np.log(period / 15)
    outputs = np.tile(one, (count, 1))
    outputs[: len(one), AGAIN] = -9
    assert reading_of(outputs, 15).repetitions == pytest.approx(count)


def test_no_repetition_counts_nothing():
    assert reading_of(np.full((50, 4), -9.0), 15) == (0, 0)


SPANS = st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 20), st.integers(0, 9)), max_size=8)


@given(SPANS, SPANS)
def test_matching_finds_what_trying_every_pair_does(said, true):
    spans = sorted(((label, start, start + length) for label, start, length in true), key=lambda span: span[1])
    actions = [Event("action_end", "1", "", 1, name, 1, 1, 0, start=at, end=at + length) for name, at, length in said]
    (result := Evaluation()).match(actions, spans)
    assert [right for right, _ in result.events] == [any(matches(each, span) for span in spans) for each in actions]
    assert result.spans_found == [any(matches(each, span) for each in actions) for span in spans]


def test_calibration_error_worked_out_on_paper():
    # Half right at 0.9 is 0.4 off; all right at 0.65 is 0.35 off.
    assert calibration_error([(True, 0.9), (False, 0.9), (True, 0.65), (True, 0.65)]) == pytest.approx(0.375)
