"""The day's forecast from Open-Meteo."""

import datetime
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlencode

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_client import FeedClient
from vaultsync.feeds.feed_items import Fetch, Summary
from vaultsync.notes.inert import escaped_text
from vaultsync.settings.config import Settings
from vaultsync.settings.device import Device
from vaultsync.settings.feed_settings import Forecast

_DAILY = "weather_code,temperature_2m_min,temperature_2m_max,precipitation_probability_max"
# The keys are the WMO's weather codes.
_SKIES = {
    0: "clear",
    1: "mainly clear",
    2: "partly cloudy",
    3: "overcast",
    45: "fog",
    48: "freezing fog",
    51: "light drizzle",
    53: "drizzle",
    55: "dense drizzle",
    56: "light freezing drizzle",
    57: "freezing drizzle",
    61: "light rain",
    63: "rain",
    65: "heavy rain",
    66: "light freezing rain",
    67: "freezing rain",
    71: "light snow",
    73: "snow",
    75: "heavy snow",
    77: "snow grains",
    80: "light showers",
    81: "showers",
    82: "violent showers",
    85: "light snow showers",
    86: "heavy snow showers",
    95: "thunderstorm",
    96: "thunderstorm with hail",
    99: "thunderstorm with heavy hail",
}


@dataclass(frozen=True)
class Weather(Summary):
    """`rain` is a chance in percent."""

    sky: str
    low: float
    high: float
    unit: str
    rain: int | None

    def __str__(self) -> str:
        rain = "" if self.rain is None else f", {self.rain}% chance of rain"
        return f"{self.sky.capitalize()}, {round(self.low)} to {round(self.high)}{self.unit}{rain}"

    def note_lines(self, day: datetime.date) -> Iterator[tuple[object, str]]:
        yield day, f"Weather: {escaped_text(str(self))}"

    def briefing_section(self) -> tuple[str, list[str]]:
        return "", [str(self)]


def fetchers(_: Settings, device: Device) -> dict[str, Fetch]:
    return {"weather": partial(_fetch, device.weather)} if device.weather != Forecast() else {}


def _fetch(place: Forecast, now: datetime.datetime) -> Weather:
    if place.latitude is None or place.longitude is None:
        raise VaultError("The weather has no place. Set weather.latitude and weather.longitude.")
    client = FeedClient("Open-Meteo", "weather.url", place)
    day = now.date().isoformat()
    query = {
        "latitude": f"{place.latitude:.4f}",
        "longitude": f"{place.longitude:.4f}",
        # The default is GMT. A vault that names no zone gets "auto", which is the place's own.
        "timezone": getattr(now.tzinfo, "key", "auto"),
        "start_date": day,
        "end_date": day,
        "daily": _DAILY,
        "temperature_unit": place.unit,
    }
    data = client.json_of(client.request(f"{place.url.rstrip('/')}/forecast?{urlencode(query)}"))
    with client.parsing():
        index = data["daily"]["time"].index(day)
        code, low, high, rain = (data["daily"][name][index] for name in _DAILY.split(","))
        if not math.isfinite(low + high):
            raise ValueError
        return Weather(
            sky=_SKIES.get(code, "sky unknown"),
            low=float(low),
            high=float(high),
            unit=f"°{place.unit[0].upper()}",
            rain=None if rain is None else round(rain),
        )
