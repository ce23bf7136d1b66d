"""Turns a container's timestamps, whatever their faults, into frame numbers and capture times."""

from tracker.sources.frame import Report

# Reordering and a wait for the next keyframe put a gap some frames after the damage that made it.
_FRAMES_IN_DOUBT = 18
_NOTABLE_GAP_SECONDS = 1.0


class CaptureClock:
    """Times start at 0 and always increase. With `constant_rate`, only `fps` sets the pace."""

    def __init__(self, fps: float, stated_fps: float, report: Report, constant_rate: bool) -> None:
        self.number = 0
        self.seconds = 0.0
        self._fps = fps
        self._stated_interval = 1 / stated_fps
        self._report = report
        self._constant_rate = constant_rate
        self._offset: float | None = None
        self._stream_seconds = 0.0
        self._doubted_until = -1

    def damaged(self) -> None:
        """The next gaps in the timestamps are lost frames, not a variable frame rate."""
        if self.number > self._doubted_until:
            self._report.note(f"damaged data near {self.seconds:.1f} s")
        self._doubted_until = self.number + _FRAMES_IN_DOUBT

    def begin(self, stamp: float) -> None:
        """Anchor the clock at the stream's stated start, for when its first frames are lost."""
        self._offset, self._stream_seconds = -stamp, -self._stated_interval

    def tick(self, stamp: float | None) -> None:
        """Advance to a frame whose timestamp is `stamp` seconds."""
        first = self.number == 0 and self._offset is None
        expected = 0.0 if first else self._stream_seconds + self._stated_interval
        now = expected
        if stamp is not None:
            if self._offset is None or stamp + self._offset < self._stream_seconds - 1:
                self._offset = expected - stamp  # the start, a wrap, or a second file joined on
            now = max(stamp + self._offset, 0.0 if first else self._stream_seconds + 1e-3)
        missing = round((now - expected) / self._stated_interval)
        if missing > 0 and self.number <= self._doubted_until:
            self._report.lost_frames += missing
            self._report.note(f"skipped {missing} lost frames from {expected:.2f} to {now:.2f} s")
            self.number += missing
            self._doubted_until = self.number + _FRAMES_IN_DOUBT
        elif now - expected > max(_NOTABLE_GAP_SECONDS, self._stated_interval):
            self._report.note(f"no frames from {expected:.2f} to {now:.2f} s")
        self.number += 1
        self._stream_seconds = now
        self.seconds = (self.number - 1) / self._fps if self._constant_rate else now
