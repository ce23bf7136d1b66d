"""The run that a server is about, with what its requests share."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from tracker.errors import InputError
from tracker.inference.models import LoadedModels
from tracker.outputs.folder import RunFolder
from tracker.retrieval.finder import Finder
from tracker.retrieval.models import SearchModels
from tracker.site import Site
from tracker.store.catalog import Catalog
from tracker.store.reader import StoreReader
from tracker.web.live_pictures import LivePictures


class Subject:
    """`paths` and `loaded` are as `SearchModels` takes them. A run in this process also gives its
    `site` and its live cameras' `pictures`."""

    def __init__(
        self,
        folder: RunFolder,
        paths: Mapping[str, Path] = {},
        loaded: LoadedModels | None = None,
        site: Site | None = None,
        pictures: Mapping[str, LivePictures] = {},
    ) -> None:
        self.folder, self.site, self.pictures = folder, site, pictures
        self.catalog = Catalog()
        with self.reading() as store:
            self.finder = Finder(SearchModels(store.settings, paths, loaded), self.catalog)

    @contextmanager
    def reading(self, steady: bool = True) -> Iterator[StoreReader]:
        """Slow work should not be `steady`, which holds up an erasure."""
        with closing(StoreReader(self.folder.store, steady)) as store:
            yield store

    def warm_up(self) -> None:
        """Read now what the first requests would wait for. A search reports any trouble."""
        with self.reading() as store, suppress(InputError):
            self.catalog.tracklets(store)
            self.catalog.passages(store)
            self.finder.prepare(store)
