"""Routes for counts, as JSON and as CSV."""

from fastapi import APIRouter, Response

from tracker.counting.rows import TABLES, Counts
from tracker.counting.tables import count
from tracker.review.answers import to_csv
from tracker.review.selection import Selection
from tracker.store.numbers import MissingError
from tracker.web.queries import Selected, download
from tracker.web.subject import Subject


def counts(subject: Subject) -> APIRouter:
    routes = APIRouter()

    @routes.get("/counts")
    def tables(selected: Selected, interval: str | None = None) -> Counts:
        """Visitors, dwell, flows, zones and lines. `interval` is a duration such as 15m."""
        with subject.reading() as store:
            return count(store, subject.catalog, Selection.read(store, **selected), interval)

    @routes.get("/counts/{table}.csv", response_class=Response)
    def spreadsheet(table: str, selected: Selected, interval: str | None = None) -> Response:
        """One of those tables."""
        if table not in TABLES:
            raise MissingError(f"there is no such table; the tables are {', '.join(TABLES)}")
        rows = getattr(tables(selected, interval), table)
        return download(to_csv(TABLES[table], rows), f"{table}.csv", "text/csv")

    return routes
