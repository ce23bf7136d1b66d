"""Draws the timeline: a band for each true identity, with a lane for each camera that saw it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from tracker.evaluation.canvas import Canvas, Patch, Text, text_width
from tracker.evaluation.timeline import Span, Story, Verdict

MAX_LANES = 1000

# Okabe and Ito's palette, which the colour-blind can tell apart. What is right stays pale.
_STYLES = {
    Verdict.RIGHT: ("#b5dcf2", "right ID"),
    Verdict.MISSED: ("#8c8c8c", "missed"),
    Verdict.SPLIT: ("#f0c020", "an extra ID"),
    Verdict.CONFUSED: ("#d55e00", "someone else's ID"),
    Verdict.FALSE: ("#cc79a7", "false box"),
}
_ERRORS = [verdict for verdict in Verdict if verdict is not Verdict.RIGHT]
_STRIPE, _GRID, _INK = "#f4f4f4", "#dddddd", "#000000"
_PLOT_WIDTH, _NOTE_WIDTH, _MARGIN, _HEAD = 1100, 260, 12, 72
_LANE, _BAR, _BASELINE, _GAP = 17, 15, 12, 8
_IDS_NAMED = 4


@dataclass(frozen=True, slots=True)
class _Axis:
    left: int
    frames: int

    def x(self, frame: int) -> int:
        """Where a frame begins."""
        return self.left + (frame - 1) * _PLOT_WIDTH // self.frames

    def ticks(self) -> range:
        steps = (digit * 10**power for power in range(len(str(self.frames))) for digit in (1, 2, 5))
        step = next(step for step in steps if self.frames <= 12 * step)
        return range(step, self.frames + 1, step)


def draw_timeline(stories: Sequence[Story], title: str) -> Canvas:
    shown = _worst(stories)
    if len(shown) < len(stories):
        title += f"; the {len(shown)} of {len(stories)} bands with the most errors"
    lanes = [lane for story in shown for lane in story.cameras.items()]
    names_left = 2 * _MARGIN + max(text_width(_heading(story)) for story in shown)
    axis = _Axis(
        names_left + _MARGIN + max(text_width(name) for name, _ in lanes),
        max(span.last for _, spans in lanes for span in spans),
    )
    bottom = _HEAD + _LANE * len(lanes) + _GAP * len(shown)
    canvas = Canvas(axis.left + _PLOT_WIDTH + _NOTE_WIDTH, bottom + 2 * _MARGIN)
    canvas.texts.append(Text(_MARGIN, 20, title))
    _draw_legend(canvas, stories)
    canvas.texts.append(Text(_MARGIN, _HEAD - 6, "frame"))
    for frame in axis.ticks():
        left = axis.x(frame) - text_width(str(frame)) // 2
        canvas.texts += [Text(left, y, str(frame)) for y in (_HEAD - 6, bottom + _BASELINE + 2)]
    top = _HEAD
    for index, story in enumerate(shown):
        height = _LANE * len(story.cameras) + _GAP
        if index % 2 == 0:
            canvas.patches.append(Patch(0, top, canvas.width, height, _STRIPE))
        canvas.patches += [Patch(axis.x(frame), top, 1, height, _GRID) for frame in axis.ticks()]
        y = top + _GAP // 2 + 1
        canvas.texts.append(Text(_MARGIN, y + _BASELINE, _heading(story)))
        canvas.texts.append(Text(axis.left + _PLOT_WIDTH + _MARGIN, y + _BASELINE, _note(story)))
        for name, spans in story.cameras.items():
            canvas.texts.append(Text(names_left, y + _BASELINE, name))
            _draw_lane(canvas, axis, y, spans)
            y += _LANE
        top += height
    return canvas


def _worst(stories: Sequence[Story]) -> list[Story]:
    """As many as fit, in their own order."""
    chosen: list[int] = []
    lanes = 0
    for index in sorted(range(len(stories)), key=lambda index: -stories[index].boxes(*_ERRORS)):
        lanes += len(stories[index].cameras)
        if chosen and lanes > MAX_LANES:
            break
        chosen.append(index)
    return [stories[index] for index in sorted(chosen)]


def _heading(story: Story) -> str:
    if story.true_id is None:
        return "nobody"
    return f"true {story.true_id}" + ("" if story.paired_id is None else f" = {story.paired_id}")


def _note(story: Story) -> str:
    if story.true_id is None:
        return f"{story.boxes(Verdict.FALSE)} boxes"
    others: Counter[int | None] = Counter()
    for span in (span for spans in story.cameras.values() for span in spans):
        if span.verdict in (Verdict.SPLIT, Verdict.CONFUSED):
            others[span.reported_id] += len(span)
    note = f"{100 * story.boxes(Verdict.RIGHT) // story.boxes(*Verdict)}% right"
    if others:
        note += "; also " + ", ".join(str(one) for one, _ in others.most_common(_IDS_NAMED))
    return note + (f" +{len(others) - _IDS_NAMED}" if len(others) > _IDS_NAMED else "")


def _draw_legend(canvas: Canvas, stories: Sequence[Story]) -> None:
    left, top = _MARGIN, 29
    for verdict, (colour, meaning) in _STYLES.items():
        words = f"{meaning}: {sum(story.boxes(verdict) for story in stories)}"
        canvas.patches.append(Patch(left, top, _BAR, _BAR, colour))
        canvas.texts.append(Text(left + _BAR + 5, top + _BASELINE, words))
        left += _BAR + text_width(words) + 3 * _MARGIN


def _draw_lane(canvas: Canvas, axis: _Axis, top: int, spans: Sequence[Span]) -> None:
    # Errors go on top and are a pixel wide at least, so that none is hidden.
    for span in sorted(spans, key=lambda span: span.verdict):
        colour, meaning = _STYLES[span.verdict]
        left = axis.x(span.first)
        width = max(axis.x(span.last + 1) - left, 1)
        hint = f"frames {span.first}-{span.last}: {meaning}"
        hint += "" if span.reported_id is None else f" ({span.reported_id})"
        canvas.patches.append(Patch(left, top, width, _BAR, colour, hint))
    # An ID is written once for each stretch in which no other appears, where there is room.
    found = sorted((s for s in spans if s.reported_id is not None), key=lambda s: s.first)
    free = 0
    for reported_id, group in groupby(found, key=lambda span: span.reported_id):
        stretch = list(group)
        left, words = axis.x(stretch[0].first), str(reported_id)
        right = left + text_width(words) + 4
        if free <= left and right <= axis.x(stretch[-1].last + 1):
            canvas.patches.append(Patch(left, top + _BASELINE, 1, _LANE - _BASELINE, _INK))
            canvas.texts.append(Text(left + 3, top + _BASELINE, words))
            free = right
