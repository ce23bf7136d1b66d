"""Routes for search: by a photo, and by an identity's own looks."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from tracker.boxes import Size
from tracker.pictures import to_jpeg
from tracker.retrieval.candidates import Framing
from tracker.retrieval.finder import DEFAULT_MATCHES, Candidate, Match
from tracker.retrieval.photo import decode_photo
from tracker.review.answers import Answer, data_url
from tracker.review.selection import Selection
from tracker.web.identities import MAX_PAGE
from tracker.web.queries import Selected
from tracker.web.subject import Subject

_PREVIEW_SIZE = (800, 800)
_PHOTO = {"required": True, "content": {"image/*": {"schema": {"format": "binary"}}}}
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]


class Found(Answer):
    size: Size
    """Of the upright photo, in whose pixels the boxes are."""
    picture: str
    """A small JPEG of it as a data URL, since browsers cannot show every format."""
    candidates: list[Candidate]


def searching(subject: Subject) -> APIRouter:
    routes = APIRouter()
    turn = asyncio.Lock()  # a decoded photo is large

    @routes.post("/search", openapi_extra={"requestBody": _PHOTO})
    async def search(
        request: Request,
        selected: Selected,
        framing: Framing = "auto",
        limit: Limit = DEFAULT_MATCHES,
    ) -> Found:
        """The body is the photo's file. It is not kept."""

        def work(content: bytes) -> Found:
            image, size = decode_photo(content)
            with subject.reading() as store:
                selection = Selection.read(store, **selected)
                found = subject.finder.search(store, image, size, selection, framing, limit)
            preview = data_url(to_jpeg(image, _PREVIEW_SIZE))
            return Found(size=size, picture=preview, candidates=found)

        content = await request.body()
        async with turn:
            return await run_in_threadpool(work, content)

    @routes.get("/identities/{number}/similar")
    def similar(number: int, limit: Limit = DEFAULT_MATCHES) -> list[Match]:
        """The other identities that look most like this one."""
        with subject.reading() as store:
            return subject.finder.similar(store, number, limit)

    return routes
