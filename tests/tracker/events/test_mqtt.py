import json
import signal
from contextlib import contextmanager

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.servers import Broker, find, free_port, wait_for
from benchmarks.simulation import Simulation, Stay, passers_by
from tests.tracker.store.simulated import open_site, play, query

pytestmark = pytest.mark.skipif(not find("mosquitto"), reason="Mosquitto is not installed")


@contextmanager
def listening(port, topic):
    messages, subscribed = [], []
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _, __, message: messages.append(json.loads(message.payload))
    client.on_subscribe = lambda *_: subscribed.append(True)
    client.connect("127.0.0.1", port)
    client.subscribe(topic, qos=1)
    client.loop_start()
    wait_for(lambda: subscribed)
    yield messages
    client.disconnect()
    client.loop_stop()


def test_an_absent_then_frozen_broker_blocks_nothing_and_misses_nothing(tmp_path, caplog):
    port, simulation, run = free_port(), Simulation(2, rate=1), tmp_path / "run"
    events = {"mqtt": f"mqtt://user:hunter2@127.0.0.1:{port}"}
    with open_site(run, events=events) as site:
        play(site, simulation, simulation.updates(passers_by(70, 100, 2), 120))
    assert "cannot be reached" in caplog.text
    assert "hunter2" not in caplog.text
    with Broker(tmp_path, port) as broker, listening(port, "tracker/events") as received:
        with open_site(run, events=events) as site:
            wait_for(lambda: len(received) >= 120)
            broker.popen.send_signal(signal.SIGSTOP)
            stays = [Stay(200 + n, 206 + n, 0, 500 + n) for n in range(70)]
            play(site, simulation, simulation.updates(stays, 300, since=200))
            broker.popen.send_signal(signal.SIGCONT)
        with open_site(run, events=events):
            pass  # nothing is sent twice
        stored = [sequence for (sequence,) in query(run, "SELECT sequence FROM events ORDER BY 1")]
        wait_for(lambda: len(received) >= len(stored))
    assert [event["sequence"] for event in received] == stored
    assert len(stored) > 250


def test_positions_are_sent_on_request_under_a_harmless_topic(tmp_path):
    port, simulation = free_port(), Simulation(1)
    events = {"mqtt": f"mqtt://127.0.0.1:{port}", "topic": "site", "positions": True}
    with (
        Broker(tmp_path, port),
        listening(port, "site/positions/+") as received,
        open_site(tmp_path / "run", names=["a/#"], events=events) as site,
    ):
        play(site, simulation, simulation.updates([Stay(0, 9, 0, 1)], 5))
        view = wait_for(lambda: next((each for each in received if each["objects"]), None))
    assert (view["camera"], view["objects"][0]["global_id"]) == ("a/#", 1)
