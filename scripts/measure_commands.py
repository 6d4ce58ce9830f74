#!/usr/bin/env python3
"""Time the commands from outside, on the simulated workout: short and long, alone and crowded, few and many files.

Videos that are given are timed too: each as a file and through GStreamer, and then all in one command.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from contextlib import closing
from itertools import cycle, product
from pathlib import Path

from runtime.service.eventlog import FILE, EventLog
from runtime.skeleton import BODY, MAX_PEOPLE
from runtime.sources.simulated import RATE, SimulatedWorkout

Job = tuple[str, list[object]]  # a title, and the arguments of `python`
EVENT = {"event": "action_end", "id": "1", "person": 1, "action": "squat", "count": 8, "time": 1, "start": 0, "end": 1}
PLAN = "steps:\n  - {action: squat, sets: 20, reps: 5, reach: {knee: 60}}\n"
EVERY_STATE = """
import sys, kinedge
with kinedge.Pipeline() as pipeline:
    for frame in kinedge.open_source(sys.argv[1]):
        pipeline.update(frame)
"""


def kinedge(*arguments: object) -> list[object]:
    return ["-m", "edge", *arguments]


def write_recording(path: Path, seconds: float, people: int) -> Path:
    frames = [
        [",".join([str(person), *(f"{value:.3f}" for value in xyz.ravel())]) for person, xyz in frame.people.items()]
        for frame in SimulatedWorkout(people)
    ]
    with path.open("w") as file:
        print("time,person", *(f"{joint}_{axis}" for joint in BODY for axis in "xyz"), sep=",", file=file)
        for number, rows in zip(range(int(seconds * RATE)), cycle(frames)):
            file.writelines(f"{number / RATE:.3f},{row}\n" for row in rows)
    return path


def on_one_recording(folder: Path, seconds: float, people: int) -> list[Job]:
    size = f"{seconds:g} s, {people} in view"
    path = write_recording(folder / f"{size}.csv", seconds, people)
    unattended = ["--speed", 1000, "--at-end", "exit", "--port", 0, "--data", folder / size]
    return [
        (f"run, {size}", kinedge("run", path)),
        (f"run --plan, {size}", kinedge("run", path, "--plan", folder / "plan.yaml")),
        (f"Pipeline.update, {size}", ["-c", EVERY_STATE, path]),
        (f"demo, {size}", ["-m", "edge.demo", path]),
        (f"serve, {size}", kinedge("serve", path, *unattended)),
        (f"record, {size}", kinedge("record", path, "--out", f"{folder / size}/")),
    ]


def on_many_files(folder: Path, count: int) -> list[Job]:
    (dataset := folder / f"{count} files").mkdir()
    paths = [dataset / f"{number}.csv" for number in range(count)]
    content = write_recording(paths[0], 3, 1).read_bytes()
    for path in paths:
        path.write_bytes(content)
    (dataset / "labels.csv").write_text("recording,label,split\n" + "".join(f"{p.name},squat,test\n" for p in paths))
    return [
        (f"run, {count} files of 3 s", kinedge("run", *paths)),
        (f"evaluate, {count} files of 3 s", kinedge("evaluate", "shipped", dataset)),
    ]


def on_a_log(folder: Path, count: int) -> list[Job]:
    (data := folder / f"{count} events").mkdir()
    with closing(EventLog.for_writing(data / FILE)) as log:
        log.append({**EVENT, "wall_time": "2025-03-01T12:00:00.000+00:00"} for _ in range(count))
    forms = ("--last=50", "--totals", "--csv")
    return [(f"history {form}, {count} events", kinedge("history", "--data", data, form)) for form in forms]


def on_workouts(folder: Path, count: int) -> list[Job]:
    """A log of one member's workouts, which are all the same."""
    command = [sys.executable, *map(str, kinedge("run", "simulated", "--plan", folder / "plan.yaml"))]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])
    (data := folder / f"{count} workouts").mkdir()
    with closing(EventLog.for_writing(data / FILE)) as log:
        for number in range(count):
            log.keep_workout({**result, "workout": str(number), "member": "Ada"})
    return [(f"report, {count} workouts", kinedge("report", "--member=Ada", "--data", data, "--out", data / "a.html"))]


def on_videos(videos: list[Path]) -> list[Job]:
    jobs: list[Job] = []
    for video in videos:
        stream = f"gst:filesrc location={shlex.quote(str(video))} ! decodebin ! videoflip video-direction=auto"
        jobs.append((f"video, {video.name}", kinedge("run", video)))
        jobs.append((f"stream, {video.name}", kinedge("run", stream)))
    if len(videos) > 1:
        jobs.append((f"videos, all {len(videos)}", kinedge("run", *videos)))
    return jobs


def measure(title: str, arguments: list[object]) -> None:
    """CPU time is that of all its processes, and memory that of the largest, but never less than this script's own."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title}: it failed")
    print(f"{title:40}{usage.ru_utime + usage.ru_stime:10.2f}{usage.ru_maxrss / 1024:10.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path, metavar="VIDEO")
    parser.add_argument("--minutes", type=float, default=10, help="of the long recordings (default: 10)")
    parser.add_argument("--files", type=int, default=1000, help="in the large folder (default: 1000)")
    parser.add_argument("--events", type=int, default=100_000, help="in the large log (default: 100000)")
    parser.add_argument("--workouts", type=int, default=1000, help="in the large report (default: 1000)")
    parser.add_argument("--only", default="", metavar="PATTERN", help="only the rows whose title starts with this")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        Path(name, "plan.yaml").write_text(PLAN)
        jobs: list[Job] = [("run --help", kinedge("run", "--help"))]
        for seconds, people in product(sorted({10, options.minutes * 60}), (1, MAX_PEOPLE)):
            jobs += on_one_recording(Path(name), seconds, people)
        for on, counts in (
            (on_many_files, {10, options.files}),
            (on_a_log, {100, options.events}),
            (on_workouts, {1, options.workouts}),
        ):
            jobs += [job for count in sorted(counts) for job in on(Path(name), count)]
        jobs += on_videos(options.videos)
        print(f"{'':40}{'CPU s':>10}{'peak MB':>10}")
        for title, arguments in jobs:
            if re.match(options.only, title):
                measure(title, arguments)


if __name__ == "__main__":
    main()
