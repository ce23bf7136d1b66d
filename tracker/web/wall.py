"""Routes for the wall: the site's cameras, and what one of them shows at a moment."""

from collections import OrderedDict
from contextlib import suppress
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from fastapi import APIRouter, Query

from tracker.association.ground import to_ground
from tracker.boxes import Size
from tracker.errors import InputError
from tracker.inference.metadata import Label
from tracker.outputs.drawing import css_colour_of
from tracker.outputs.positions import describe
from tracker.pictures import to_jpeg
from tracker.retrieval.photo import MAX_BYTES
from tracker.review.answers import Answer, data_url
from tracker.review.footage import Player, frame_at
from tracker.review.identities import Period, period
from tracker.settings.camera import Camera
from tracker.settings.places import Marks
from tracker.store.reader import StoreReader
from tracker.web.subject import Subject

_OPEN_PLAYERS = 16
_FARTHEST_DEPTH = 4.0  # times that of the picture's lower edge, for the outline of a view


class CameraState(Answer):
    name: str
    status: Literal["up", "down", "finished"]
    failure: str | None
    recorded: bool
    size: Size | None
    ground: str | None
    """None unless it is calibrated."""
    outline: list[tuple[float, float]]
    """The nearer part of its view, on the ground."""
    marks: Marks


class SiteState(Period):
    running: bool
    live: bool
    origin: str | None
    classes: tuple[Label, ...]
    max_upload_bytes: int
    cameras: list[CameraState]


class Boxed(Answer):
    global_id: int
    label: Label
    colour: str
    box: tuple[float, float, float, float]
    ground: tuple[float, float] | None


class View(Answer):
    camera: str
    frame: int | None = None
    seconds: float | None = None
    size: Size | None = None
    objects: list[Boxed] = []  # noqa: RUF012
    picture: str | None = None
    """A JPEG as a data URL, with nothing drawn on it."""
    note: str | None = None
    """Why there is no picture."""


def wall(subject: Subject) -> APIRouter:
    routes = APIRouter()
    idle: OrderedDict[str, Player] = OrderedDict()

    @routes.get("/site")
    def site() -> SiteState:
        """The run's span, and each camera with its health and what is drawn on it."""
        with subject.reading() as store:
            return SiteState(
                running=subject.site is not None,
                live=bool(subject.pictures),
                origin=store.time_of(0),
                classes=store.settings.classes,
                max_upload_bytes=MAX_BYTES,
                cameras=[_state(subject, store, i) for i in range(len(store.settings.cameras))],
                **period(store, *store.span()),
            )

    @routes.get("/view")
    def view(
        camera: str,
        seconds: Annotated[float | None, Query(allow_inf_nan=False)] = None,
        width: Annotated[int, Query(ge=16, le=4096)] = 960,
    ) -> View:
        """A camera's picture and boxes at a time, or else its newest. `width` is a limit."""
        room = width, 2 * width
        with subject.reading(steady=False) as store:
            setup, standing = store.setup(camera), store.standing(camera)
            if seconds is None and camera in subject.pictures:
                if shot := subject.pictures[camera].latest():
                    seen = describe(setup, shot.frame, shot.rows, shot.first_size)
                    return _view(seen, picture=data_url(to_jpeg(shot.image, room)))
                return View(camera=camera, note="Waiting for a picture")
            frames = frame_at(store, camera, standing.seconds if seconds is None else seconds)
            if not (len(frames) and standing.size):
                return View(camera=camera, note="No footage at this time")
            seen = describe(setup, frames[0], store.rows_in(camera, frames), standing.size)
            player = idle.pop(camera, None) or Player(camera)  # no two requests share one
            try:
                image = player.picture(store, frames[0])
            except InputError as error:
                return _view(seen, note=str(error))
            idle[camera] = player
            with suppress(KeyError):
                while len(idle) > _OPEN_PLAYERS:
                    idle.popitem(last=False)
            return _view(seen, picture=data_url(to_jpeg(image, room)))

    return routes


def _view(seen: dict[str, Any], **rest: str) -> View:
    coloured = [each | {"colour": css_colour_of(each["global_id"])} for each in seen["objects"]]
    return View.model_validate(seen | {"objects": coloured} | rest)


def _state(subject: Subject, store: StoreReader, index: int) -> CameraState:
    camera = store.settings.cameras[index]
    standing, record = store.standing(camera.name), subject.site and subject.site.record
    health = record.figures[index] if record else None
    return CameraState(
        name=camera.name,
        status="finished" if health is None else "up" if health.up else "down",
        failure=health.failure if health else None,
        recorded=standing.clip is not None,
        size=standing.size,
        ground=camera.ground if camera.calibrated else None,
        outline=_outline(camera, standing.size) if camera.calibrated and standing.size else [],
        marks=camera,
    )


def _outline(camera: Camera, size: Size) -> list[tuple[float, float]]:
    spots = np.stack(np.meshgrid(np.linspace(0, 1, 9), np.linspace(0, 1, 65)), -1).reshape(-1, 2)
    points, depths = to_ground(camera.homography_at(size), np.tile(spots * size, 2), size)
    # A projective depth is the inverse of a distance.
    nearest = np.abs(depths[np.isfinite(depths)]).max(initial=0)
    points = points[np.isfinite(depths) & (np.abs(depths) * _FARTHEST_DEPTH >= nearest)]
    if len(points) < 3:
        return []
    hull = cv2.convexHull((points - points[0]).astype(np.float32), returnPoints=False)
    return points[hull.ravel()].round(2).tolist()
