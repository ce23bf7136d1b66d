"""Sends the store's events to an MQTT broker, from a thread of its own."""

import json
import logging
import queue
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from tracker.errors import InputError
from tracker.outputs.positions import Positions
from tracker.settings.services import Events
from tracker.sources.address import expand, redact
from tracker.store.reader import StoreReader

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_IN_FLIGHT = 100
_POLL_SECONDS = 0.1
_KEEPALIVE_SECONDS = 15
_RETRY_SECONDS = (1, 4)
_FAREWELL_SECONDS = 3.0

log = logging.getLogger(__name__)


def client_for(url: str) -> Client:
    """A client that will connect once its loop starts. Raises if the URL is unsound."""
    try:
        address = urlsplit(expand(url))
        client = Client(CallbackAPIVersion.VERSION2)
        client.max_inflight_messages_set(_IN_FLIGHT)
        if address.username:
            client.username_pw_set(unquote(address.username), unquote(address.password or ""))
        if address.scheme == "mqtts":
            client.tls_set()
        port = address.port or _PORTS[address.scheme]
        client.connect_async(address.hostname or "", port, _KEEPALIVE_SECONDS)
    except InputError as error:
        raise InputError(f"events.mqtt: {error}") from None
    except (KeyError, ValueError):
        raise InputError("events.mqtt: expected mqtt://[USER:PASSWORD@]HOST[:PORT]") from None
    client.reconnect_delay_set(*_RETRY_SECONDS)
    return client


class MqttFeed:
    """Delivers each event after `delivered` at least once, in order, however long the broker is
    away. Nothing waits in memory but the few that are in flight."""

    def __init__(self, settings: Events, store: Path, delivered: int, positions: Positions) -> None:
        assert settings.mqtt
        self.delivered = delivered
        """Every event up to this sequence number has been acknowledged."""
        self._settings, self._store, self._positions = settings, store, positions
        self._shown = redact(settings.mqtt)
        self._trouble: str | None = None
        self._acknowledged = queue.SimpleQueue[int]()
        self._finishing, self._closed = threading.Event(), threading.Event()
        client = self._client = client_for(settings.mqtt)
        client.on_publish = lambda _client, _data, number, *_: self._acknowledged.put(number)
        client.on_connect = self._on_connect
        client.on_connect_fail = lambda *_: self._report("cannot be reached")
        client.loop_start()
        self._thread = threading.Thread(target=self._send, daemon=True)
        self._thread.start()

    @property
    def connected(self) -> bool:
        return self._client.is_connected()

    def close(self) -> None:
        """Give the last events a moment. What is left goes out when the run resumes."""
        self._finishing.set()
        self._thread.join(0 if self._trouble else _FAREWELL_SECONDS)
        self._closed.set()
        self._thread.join()
        self._client.disconnect()
        # Stopping the loop waits for a connection attempt, which a dead host can drag out.
        threading.Thread(target=self._client.loop_stop, daemon=True).start()

    def _on_connect(self, _: Client, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        self._report(f"refused the connection: {reason}" if reason.is_failure else None)

    def _report(self, trouble: str | None) -> None:
        if trouble and trouble != self._trouble:
            log.warning("%s %s; events wait in the store", self._shown, trouble)
        self._trouble = trouble

    def _send(self) -> None:
        in_flight: dict[int, int] = {}  # from MQTT's message number to the event's
        queued, topic = self.delivered, self._settings.topic
        send_positions = self._position_sender()
        with closing(StoreReader(self._store)) as store:
            while not self._closed.is_set():
                finishing = self._finishing.is_set()
                while not self._acknowledged.empty():
                    in_flight.pop(self._acknowledged.get(), None)
                self.delivered = min(in_flight.values(), default=queued + 1) - 1
                events = store.events(queued, _IN_FLIGHT - len(in_flight))
                if finishing and not (events or in_flight):
                    return
                if self.connected:
                    for event in events:
                        sent = self._client.publish(f"{topic}/events", json.dumps(event), qos=1)
                        in_flight[sent.mid] = queued = event["sequence"]
                    send_positions()
                self._closed.wait(_POLL_SECONDS / 10 if in_flight and events else _POLL_SECONDS)

    def _position_sender(self) -> Callable[[], None]:
        sent: dict[str, dict[str, Any]] = {}

        def send() -> None:
            # Positions are worthless late, so none queue up behind a slow broker.
            if self._settings.positions and not self._client.want_write():
                for view in self._positions.present():
                    if sent.get(view["camera"]) != view:
                        sent[view["camera"]] = view
                        name = quote(view["camera"], safe="")
                        topic = f"{self._settings.topic}/positions/{name}"
                        self._client.publish(topic, json.dumps(view))

        return send
