"""One identity's sightings as a folder to hand over: an offline page, a CSV file and clips."""

from collections.abc import Iterator
from datetime import UTC, datetime
from html import escape
from importlib.resources import files
from pathlib import Path

from tracker.errors import InputError
from tracker.inference.metadata import Label
from tracker.review.answers import Answer, Rounded, clock, data_url, to_csv
from tracker.review.footage import MAX_CLIP_SECONDS, write_clip
from tracker.review.identities import crops_of
from tracker.review.journey import Journey, Visit
from tracker.store.reader import StoreReader

DEFAULT_CLIPS = 20
_CROPS_A_VISIT = 4
_POLICY = "default-src 'none'; img-src data:; media-src 'self' file:; style-src 'unsafe-inline'"


class Sighting(Answer):
    global_id: int
    label: Label
    camera: str
    start_seconds: Rounded
    end_seconds: Rounded
    start_time: str | None
    end_time: str | None
    source_file: str | None
    source_seconds: Rounded | None
    source_frame: int | None
    evidence: str
    clip: str | None


def write_report(folder: Path, store: StoreReader, journey: Journey, clips: int) -> list[str]:
    """Into a new or empty folder, with clips of the `clips` longest visits to recordings.

    Returns what is missing from it, and why, which the page also says.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: is not empty; choose a new folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    names, notes = _write_clips(folder, store, journey, clips)
    sightings = [
        _sighting(journey, visit, names.get(index)) for index, visit in enumerate(journey.visits)
    ]
    (folder / "sightings.csv").write_bytes(to_csv(Sighting, sightings))
    page = "\n".join(_page(store, journey, sightings, notes))
    (folder / "report.html").write_text(page, "utf-8")
    return notes


def when(seconds: float, time: str | None) -> str:
    return f"{time[:21].replace('T', ' ')} UTC" if time else clock(seconds)


def _write_clips(
    folder: Path, store: StoreReader, journey: Journey, most: int
) -> tuple[dict[int, str], list[str]]:
    recorded = [(index, visit) for index, visit in enumerate(journey.visits) if visit.source]
    recorded.sort(key=lambda pair: pair[1].start_seconds - pair[1].end_seconds)
    names, notes = {}, []
    if 0 < most < len(recorded):
        notes.append(f"Only the {most} longest of {len(recorded)} recorded sightings have a clip")
    for index, visit in recorded[:most]:
        name, span = f"sighting-{index + 1}.mp4", (visit.start_seconds, visit.end_seconds)
        try:
            write_clip(folder / name, store, journey.global_id, visit.camera, *span)
            names[index] = name
        except InputError as error:
            notes.append(f"Sighting {index + 1} has no clip: {error}")
    return names, notes


def _sighting(journey: Journey, visit: Visit, clip: str | None) -> Sighting:
    source = visit.source
    return Sighting(
        **dict(journey) | dict(visit),
        source_file=source.path if source else None,
        source_seconds=source.seconds if source else None,
        source_frame=source.frame if source else None,
        evidence="; ".join(visit.hand_off.in_words if visit.hand_off else ["first sighting"]),
        clip=clip,
    )


def _page(
    store: StoreReader, journey: Journey, sightings: list[Sighting], notes: list[str]
) -> Iterator[str]:
    title = f"{journey.label.capitalize()} {journey.global_id}"
    yield '<!doctype html><html lang="en"><meta charset="utf-8">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    yield f"<title>{title}: sightings</title>"
    yield f"<style>{files('tracker.review').joinpath('report.css').read_text()}</style>"
    yield f"<h1>{title}</h1>"
    yield (
        f"<p>Sightings: {len(sightings)}, by {escape(', '.join(journey.cameras))}. "
        f"Written {datetime.now(UTC):%Y-%m-%d %H:%M} UTC. "
        f"{'' if store.origin else 'Times count from the start of the run. '}"
        f"A clip shows at most the first {MAX_CLIP_SECONDS:g} seconds.</p>"
        "<p>Software matched these sightings by appearance and movement. It can confuse those who "
        "look alike, so check each against its footage.</p>"
    )
    yield from (f'<p class="note">{escape(note)}</p>' for note in notes)
    for number, (visit, sighting) in enumerate(zip(journey.visits, sightings, strict=True), 1):
        yield f"<section><div><h2>{number}. {escape(visit.camera)}</h2><dl>"
        yield from (f"<dt>{key}</dt><dd>{escape(text)}</dd>" for key, text in _facts(sighting))
        yield "</dl>"
        best = sorted(visit.tracklets, key=lambda each: -(each.crop_quality or 0))[:_CROPS_A_VISIT]
        for jpeg in crops_of(store, [each.id for each in best]).values():
            yield f'<img src="{data_url(jpeg)}" alt="{title}">'
        yield "</div>"
        if sighting.clip:
            yield f'<video src="{sighting.clip}" controls preload="metadata"></video>'
        yield "</section>"


def _facts(sighting: Sighting) -> Iterator[tuple[str, str]]:
    yield "From", when(sighting.start_seconds, sighting.start_time)
    yield "To", when(sighting.end_seconds, sighting.end_time)
    if sighting.source_file:
        yield "File", sighting.source_file
        yield "In it", f"{clock(sighting.source_seconds or 0)}, frame {sighting.source_frame}"
    yield "Evidence", sighting.evidence
