import threading
import time

from tracker.feeds.turns import Turns


def test_a_camera_that_asks_again_at_once_goes_to_the_back():
    turns, order = Turns(1), []

    def work(name):
        for _ in range(20):
            with turns:
                order.append(name)
                time.sleep(0.001)

    threads = [threading.Thread(target=work, args=(name,)) for name in "abc"]
    with turns:
        for thread in threads:
            thread.start()
        time.sleep(0.2)
    for thread in threads:
        thread.join()
    assert min(order[:30].count(name) for name in "abc") >= 6
