"""Routes for identities: the list, journeys, pictures, clips, reports and corrections."""

import io
import threading
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Body, Query, Response

from tracker.review.answers import Answer, data_url
from tracker.review.footage import write_clip
from tracker.review.handover import DEFAULT_CLIPS, write_report
from tracker.review.identities import IdentityPage, crops_of, list_identities
from tracker.review.journey import Journey, journey_of
from tracker.review.selection import Selection
from tracker.store.correcting import merge_identities, split_off
from tracker.store.erasure import erase_identity
from tracker.store.numbers import MAX_NUMBER, MissingError, identity_of
from tracker.web.queries import Selected, download
from tracker.web.subject import Subject

MAX_PAGE = 200
_MAX_CLIPS = 100


class Corrected(Answer):
    global_id: int


class Erased(Corrected):
    tracklets: int
    left_alone: list[str]
    """What else in the run's folder may still show it."""


def identities(subject: Subject) -> APIRouter:
    routes = APIRouter()
    encoding = threading.Lock()  # one at a time, so that tracking keeps its cores

    @routes.get("/identities")
    def page(
        selected: Selected,
        before: Annotated[int | None, Query(ge=1, le=MAX_NUMBER)] = None,
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 48,
    ) -> IdentityPage:
        """Highest number first. Pass `next_before` as `before` for the next page."""
        with subject.reading() as store:
            selection = Selection.read(store, **selected)
            return list_identities(store, subject.catalog, selection, before, limit)

    @routes.get("/identities/{number}")
    def journey(number: int) -> Journey:
        """Its visits in order. A number that was merged away leads to its successor."""
        with subject.reading() as store:
            return journey_of(store, number)

    @routes.get("/crops")
    def crops(tracklet: Annotated[list[int], Query(max_length=MAX_PAGE)]) -> dict[int, str]:
        """The best crop of each tracklet that has one, as a data URL."""
        with subject.reading() as store:
            return {key: data_url(jpeg) for key, jpeg in crops_of(store, tracklet).items()}

    @routes.get("/identities/{number}/clip", response_class=Response)
    def clip(number: int, tracklet: int) -> Response:
        """H.264 from the start of one of its tracklets."""
        with encoding, subject.reading(steady=False) as store, TemporaryDirectory() as folder:
            found, path = journey_of(store, number), Path(folder, "clip.mp4")
            for visit in found.visits:
                for start in (t.start_seconds for t in visit.tracklets if t.id == tracklet):
                    write_clip(path, store, found.global_id, visit.camera, start, visit.end_seconds)
                    return download(path.read_bytes(), f"identity-{number}.mp4", "video/mp4")
        raise MissingError(f"identity {number} has no tracklet {tracklet}")

    @routes.get("/identities/{number}/report", response_class=Response)
    def report(
        number: int, clips: Annotated[int, Query(ge=0, le=_MAX_CLIPS)] = DEFAULT_CLIPS
    ) -> Response:
        """A ZIP file with an offline page, a CSV file and clips."""
        packed = io.BytesIO()
        with encoding, subject.reading(steady=False) as store, TemporaryDirectory() as folder:
            found = journey_of(store, number)
            write_report(Path(folder), store, found, clips)
            with zipfile.ZipFile(packed, "w") as archive:
                for path in sorted(Path(folder).iterdir()):
                    archive.write(path, path.name)
        return download(packed.getvalue(), f"identity-{found.global_id}.zip", "application/zip")

    @routes.post("/identities/{number}/merge")
    def merge(number: int, into: Annotated[int, Body(embed=True)]) -> Corrected:
        """Retire this number in favour of another."""
        return Corrected(global_id=merge_identities(subject.folder, number, into))

    @routes.post("/split")
    def split(tracklets: Annotated[list[int], Body(embed=True, min_length=1)]) -> Corrected:
        """Make some of one identity's tracklets a new identity."""
        return Corrected(global_id=split_off(subject.folder, tracklets))

    @routes.delete("/identities/{number}")
    def erase(number: int) -> Erased:
        """Erase it from the store for good."""
        with subject.reading() as store:
            identity_of(store.db, number)
        identity, tracklets = erase_identity(subject.folder, number)
        left = [path.name for path in subject.folder.exports()]
        return Erased(global_id=identity, tracklets=tracklets, left_alone=left)

    return routes
