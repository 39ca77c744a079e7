import os
import signal
import time

import pytest

from dagtest.sandbox.threads import call_in_thread


def test_results_and_exceptions_come_back():
    assert call_in_thread(lambda: 7) == 7
    with pytest.raises(SystemExit):
        call_in_thread(lambda: exit(1))


def test_ctrl_c_stops_the_thread_before_the_caller_goes_on():
    ended = []

    def interrupted():
        try:
            time.sleep(0.05)
            os.kill(os.getpid(), signal.SIGINT)
            while True:
                time.sleep(0.01)
        finally:
            ended.append(True)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        call_in_thread(interrupted)
    signal.signal(signal.SIGINT, previous)
    assert ended
