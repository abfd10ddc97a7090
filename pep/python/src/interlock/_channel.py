"""Reads an address, and opens gRPC channels to it."""

import ipaddress
import json
import os
import re
import urllib.parse
from pathlib import Path
from typing import Any

import grpc

File = str | os.PathLike[str]

MAX_MESSAGE = 64 << 20

_HOST_PORT = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):\d{1,5}")

_OPTIONS = [
    ("grpc.max_receive_message_length", 2 * MAX_MESSAGE),
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
]

_RETRIES = {
    "maxAttempts": 5,
    "initialBackoff": "0.01s",
    "maxBackoff": "0.25s",
    "backoffMultiplier": 3,
    "retryableStatusCodes": ["UNAVAILABLE"],
}

_REPLICAS = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [{"name": [{"service": "interlock.v1.DecisionService"}], "retryPolicy": _RETRIES}],
}

_TCP_OPTIONS = [("grpc.service_config_disable_resolution", 1), ("grpc.service_config", json.dumps(_REPLICAS))]


def is_address(text: str) -> bool:
    return text.startswith("unix:") or _HOST_PORT.fullmatch(text) is not None


class Endpoint:
    """Where a decision point is. TCP has TLS, unless the host is a loopback one and no file is given."""

    def __init__(self, address: str, ca: File | None, cert: File | None, key: File | None) -> None:
        if not is_address(address):
            raise ValueError(f"the address {address!r} is neither HOST:PORT nor of the form unix:///path/to/socket")
        if (cert is None) != (key is None):
            raise ValueError("cert and key must be given together")
        self._credentials = None
        if address.startswith("unix:"):
            if ca or cert:
                raise ValueError("a Unix socket takes no certificate or CA")
            self._target = "unix:" + urllib.parse.quote(address.removeprefix("unix:").removeprefix("//"))
            self._options: list[Any] = [*_OPTIONS, ("grpc.default_authority", "localhost")]
            return
        self._target = "dns:///" + address
        self._options = [*_OPTIONS, *_TCP_OPTIONS]
        if ca or cert or not _is_loopback(address.rpartition(":")[0]):
            self._credentials = grpc.ssl_channel_credentials(_read(ca), _read(key), _read(cert))

    def open(self, library: Any) -> Any:
        """Returns a channel of `grpc` or of `grpc.aio`."""
        if self._credentials is None:
            return library.insecure_channel(self._target, self._options)
        return library.secure_channel(self._target, self._credentials, self._options)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _read(file: File | None) -> bytes | None:
    return None if file is None else Path(file).read_bytes()
