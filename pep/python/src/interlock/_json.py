"""Carries Python's values to JSON and back, with numbers exact."""

import contextlib
import dataclasses
import datetime
import enum
import json
import math
import uuid
from collections.abc import Mapping
from decimal import Decimal
from pathlib import PurePath
from typing import Any

_SCALARS = (Decimal, PurePath, uuid.UUID, bytes, datetime.date, datetime.time, enum.Enum)

_encode_plain = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def encode(value: object, place: str, *, names_nan: bool = False) -> str:
    """Returns JSON text, or raises a ValueError that names the place. `names_nan` writes NaN and infinity as text."""
    try:
        try:
            return _encode_plain(value)
        except (TypeError, ValueError):
            return _encode_rich(value, place, names_nan)
    except RecursionError:
        raise ValueError(f"{place} is nested too deeply, or holds itself") from None


def _encode_rich(value: Any, place: str, names_nan: bool) -> str:
    if isinstance(value, float | Decimal) and not math.isfinite(value):
        if not names_nan:
            raise ValueError(f"{place} is {value}, which JSON has no number for")
        value = str(value)
    if isinstance(value, Decimal):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return _encode_plain(value)
    if isinstance(value, Mapping):
        members = (f"{_key(k)}:{_encode_rich(v, f'{place}.{k}', names_nan)}" for k, v in value.items())
        return "{" + ",".join(members) + "}"
    if isinstance(value, list | tuple | set | frozenset):
        return "[" + ",".join(_encode_rich(v, f"{place}[{i}]", names_nan) for i, v in enumerate(value)) + "]"
    return _encode_rich(_simplify(value, place), place, names_nan)


def _key(key: object) -> str:
    return _encode_plain(key if isinstance(key, str) else str(key))


def _simplify(value: Any, place: str) -> object:
    if isinstance(value, PurePath | uuid.UUID):
        return str(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, enum.Enum):
        return value.value
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    raise ValueError(f"{place} is a {type(value).__name__}, which cannot be written as JSON")


def _fraction(text: str) -> float | Decimal:
    near = float(text)
    return near if repr(near) == text or Decimal(repr(near)) == Decimal(text) else Decimal(text)


decode = json.JSONDecoder(parse_float=_fraction).decode


def restore(checked: Any, original: Any, *, shares: bool = True) -> Any:
    """Gives decoded JSON the types of the value that it was made from, where they still fit.

    Dicts and lists are always new, so a later change to the caller's own is not forwarded. Without `shares`, so is
    every object that may hold more than its JSON shows.
    """
    if original is None or type(original) in (str, int, float, bool):
        return checked
    if isinstance(original, Mapping) and isinstance(checked, dict):
        keys = {str(key): key for key in original}
        return {keys.get(k, k): restore(v, original.get(keys.get(k, k)), shares=shares) for k, v in checked.items()}
    if type(original) in (list, tuple) and isinstance(checked, list) and len(checked) == len(original):
        return type(original)(restore(*pair, shares=shares) for pair in zip(checked, original, strict=True))
    if (shares or isinstance(original, _SCALARS)) and plain(original) == checked:
        return original
    if isinstance(original, PurePath) and isinstance(checked, str):
        return type(original)(checked)
    if isinstance(original, bytes) and isinstance(checked, str):
        return checked.encode()
    with contextlib.suppress(Exception):  # a class may refuse a mask
        record = _record(checked, original, shares)
        if plain(record) == checked:
            return record
    return checked


def _record(checked: Any, original: Any, shares: bool) -> object:
    """Makes a dataclass or a model anew, so that what it derives from its fields follows them."""
    kind: Any = type(original)
    if dataclasses.is_dataclass(original):
        names = [field.name for field in dataclasses.fields(original) if field.init]
        return kind(**{name: restore(checked[name], getattr(original, name), shares=shares) for name in names})
    if not shares:
        return kind.model_validate_json(encode(checked, "the value"))
    shown = plain(original)
    changes = {}
    for name, field in kind.model_fields.items():
        key = field.serialization_alias or name
        if checked.get(key) != shown.get(key):
            changes[name] = restore(checked[key], getattr(original, name))
    model = kind.model_validate(dict(original) | changes, by_name=True, by_alias=False)
    model.model_fields_set.intersection_update({*original.model_fields_set, *changes})
    return model


def plain(value: object) -> Any:
    """Returns a value as the decision point sees it."""
    return decode(encode(value, "the value", names_nan=True))


def valid(text: str) -> str:
    """Makes a text fit for a proto string, which cannot hold half of a surrogate pair."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
