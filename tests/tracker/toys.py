"""Coloured blocks on grey, and ONNX models that really find and describe them.

Red and green blocks are people, and a blue one is a vehicle.
"""

import json
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import onnx
import onnx.parser
import yaml

from tracker.evaluation.mot_text import read_mot
from tracker.job import Job
from tracker.settings.file import load_settings

RED, GREEN, BLUE = (0, 0, 255), (0, 255, 0), (255, 0, 0)
SIZE = (320, 240)
_HEADER = '<ir_version: 9, opset_import: ["": 18]>\n'
_PLAIN = {"mean": [0, 0, 0], "std": [255, 255, 255]}
_DETECTOR = """
toy (float[N,3,120,160] images) => (float[N,3,4] boxes, float[N,3,2] scores)
<int64[1] one = {1}, int64[1] two = {2}, int64[1] three = {3}, float least = {0.4},
 float[4] past = {0, 0, 1, 1}, float[3,2] kinds = {0.9, 0, 0.9, 0, 0, 0.9}>
{
    grey = ReduceMean(images, one)
    excess = Sub(images, grey)
    pure = Greater(excess, least)
    mask = Cast<to = 1>(pure)
    columns = ReduceMax<keepdims = 0>(mask, two)
    rows = ReduceMax<keepdims = 0>(mask, three)
    left = ArgMax<axis = 2>(columns)
    top = ArgMax<axis = 2>(rows)
    right = ArgMax<axis = 2, select_last_index = 1>(columns)
    bottom = ArgMax<axis = 2, select_last_index = 1>(rows)
    corners = Concat<axis = 2>(left, top, right, bottom)
    floats = Cast<to = 1>(corners)
    boxes = Add(floats, past)
    present = ReduceMax(rows, two)
    scores = Mul(present, kinds)
}"""
_EMBEDDER = """
toy (float[BATCH,3,16,8] images) => (float[BATCH,3] vectors) <int64[2] plane = {2, 3}>
{ vectors = ReduceMean<keepdims = 0>(images, plane) }"""


def save_model(path, graph, **properties):
    model = onnx.parser.parse_model(_HEADER + graph)
    onnx.helper.set_model_props(model, properties)
    onnx.save(model, path)
    return path


def save_detector(path):
    info = {"task": "detector", "layout": "boxes", "classes": ["person", "vehicle"]}
    described = json.dumps({**info, "input_size": [120, 160], **_PLAIN})
    return save_model(path, _DETECTOR, tracker=described)


def save_embedder(path, batch="N", colour="rgb"):
    similarity = {"mean_vector": [0, 0, 0], "same": 1, "different_spread": 0.1}
    info = {"task": "embedder", "colour": colour, "similarity": similarity, **_PLAIN}
    return save_model(path, _EMBEDDER.replace("BATCH", batch), tracker=json.dumps(info))


def walker(seconds, top=40):
    """A box that goes to and fro at 40 pixels a second."""
    left = 20 + abs((40 * seconds + 220) % 440 - 220)
    return np.array([left, top, left + 40, top + 70])


def picture(*blocks, size=SIZE):
    """Blocks are (colour, box) in the pixels of `SIZE`."""
    image = np.full((size[1], size[0], 3), 128, np.uint8)
    for colour, box in blocks:
        left, top, right, bottom = np.rint(box * np.tile(np.divide(size, SIZE), 2)).astype(int)
        image[top:bottom, left:right] = colour
    return image


def red_alone(seconds):
    return picture((RED, walker(seconds)))


def everyone(seconds):
    return picture(
        (RED, walker(seconds, 5)),
        (GREEN, walker(seconds + 3, 85)),
        (BLUE, walker(seconds + 7, 165)),
    )


def write_video(
    path,
    draw=red_alone,
    seconds=3,
    fps=25,
    times=None,
    codec="libx264",
    pixels="yuv420p",
    first_stamp=0,
    options=None,
    prepare=lambda container, stream: None,
    layout=None,
):
    """`draw` makes the picture for a time."""
    tick = Fraction(1, fps) if times is None else Fraction(1, 1000)
    times = np.arange(round(seconds * fps)) / fps if times is None else times
    quick = {
        "libx264": {"preset": "superfast", "g": "10"},
        "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
    }
    with av.open(str(path), "w", layout) as container:
        stream = container.add_stream(codec, fps, quick.get(codec, {}) | (options or {}))
        encoder = stream.codec_context
        encoder.height, encoder.width = draw(0).shape[:2]
        encoder.pix_fmt, encoder.time_base, encoder.thread_count = pixels, tick, 1
        prepare(container, stream)
        for time in times:
            frame = av.VideoFrame.from_ndarray(draw(time), "bgr24")
            frame.pts, frame.time_base = round((first_stamp + time) / tick), tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def write_site(folder, cameras, **settings):
    path = folder / "cams.yaml"
    path.write_text(yaml.safe_dump({"cameras": cameras, **settings}))
    return path


def track(site, output, *overrides, overwrite=False, resume=False):
    """Run in this process, and return the summary."""
    return Job(*load_settings([str(site)], overrides), output, overwrite, resume).run()


def command(module, *arguments):
    return [sys.executable, "-m", f"tracker.{module}", *map(str, arguments)]


def run(module, *arguments, **options):
    return subprocess.run(
        command(module, *arguments), capture_output=True, text=True, timeout=120, **options
    )


def rows(run_folder, camera, stage="mot", label="person"):
    return read_mot(run_folder / stage / label / f"{camera}.txt")


def ids(run_folder, camera, stage="mot", label="person"):
    return set(rows(run_folder, camera, stage, label)[:, 1].astype(int).tolist())
