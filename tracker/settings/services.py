"""Settings for what a run sends and serves."""

import ipaddress
import re
from typing import Annotated, Any

from pydantic import Field, field_serializer, field_validator, model_validator

from tracker.settings.fields import Address, Name, Section
from tracker.sources.address import redact


class Events(Section):
    mqtt: Address | None = Field(default=None, repr=False)
    topic: Name = "tracker"
    positions: bool = False
    """Whether to also send each camera's present boxes over MQTT."""

    @field_validator("mqtt")
    @classmethod
    def _broker(cls, url: str) -> str:
        if not url.startswith(("mqtt://", "mqtts://", "${")):
            raise ValueError("should start with mqtt:// or mqtts://")
        return url

    @field_validator("topic")
    @classmethod
    def _plain(cls, topic: str) -> str:
        if re.search(r"[+#\x00-\x1f]|^\$", topic):
            raise ValueError("should not hold + or #, or start with $")
        return topic.rstrip("/")

    @field_serializer("mqtt")
    def _without_secrets(self, url: str | None) -> str | None:
        return url and redact(url)


class Listen(Section):
    """Written as [HOST:]PORT. Port 0 takes any free one."""

    host: Name = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65_535)]

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, address: Any) -> Any:
        if isinstance(address, dict):
            return address
        host, _, port = str(address).rpartition(":")
        if not port.isdecimal():
            raise ValueError("should be a port or HOST:PORT, as in 8080 or 0.0.0.0:8080")
        return {"host": host.strip("[]") or None, "port": port}


class Cluster(Section):
    address: Name
    group: Annotated[int, Field(ge=1)] = 8
    """The most cameras that share one worker and its models."""

    @field_validator("address")
    @classmethod
    def _known_form(cls, address: str) -> str:
        place = re.fullmatch(r"(?:[\w.-]+|\[[\w:]+\]):([0-9]{1,5})", address)
        if address not in ("local", "auto") and not (place and int(place[1]) <= 65_535):
            raise ValueError("should be the head's HOST:PORT, as in 10.0.0.5:6379, auto or local")
        return address


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
