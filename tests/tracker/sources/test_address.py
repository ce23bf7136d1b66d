from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.errors import InputError
from tracker.sources.address import expand, redact

PASSWORDS = st.text("ab1@:/?#&=% +ü$", max_size=8).map(lambda middle: f"Zq{middle}Xw")


@settings(derandomize=True, max_examples=100)
@given(PASSWORDS)
def test_a_variable_in_a_login_arrives_whole_and_is_never_shown(password):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECRET", password)
        url = expand("rtsp://viewer:${SECRET}@camera.example:554/stream")
    assert unquote(urlsplit(url).password) == password
    assert urlsplit(url).hostname == "camera.example"
    assert redact(url) == "rtsp://***@camera.example:554/stream"


@settings(derandomize=True, max_examples=100)
@given(PASSWORDS)
def test_a_password_pasted_as_it_is_is_never_shown(password):
    assert redact(f"rtsp://viewer:{password}@camera.example/1") == "rtsp://***@camera.example/1"


@pytest.mark.parametrize(
    "url",
    [
        "http://camera.example/video.cgi?user=admin&pwd=hunter2",
        "rtsp://camera.example/user=admin&password=hunter2&channel=1",
        "rtsp://camera.example/user=admin_password=hunter2_channel=1",
    ],
)
def test_a_password_elsewhere_in_a_url_is_never_shown(url):
    assert "hunter2" not in redact(url)
    assert "camera.example" in redact(url)


def test_an_unset_variable_is_an_error(monkeypatch):
    monkeypatch.delenv("SECRET", raising=False)
    with pytest.raises(InputError, match="SECRET is not set"):
        expand("rtsp://viewer:${SECRET}@camera.example/")
