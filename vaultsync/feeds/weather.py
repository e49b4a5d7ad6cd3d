"""The day's forecast from Open-Meteo."""

import datetime
import math
from urllib.parse import urlencode

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_client import Service
from vaultsync.feeds.feed_items import Weather
from vaultsync.settings.feed_settings import Forecast

_DAILY = "weather_code,temperature_2m_min,temperature_2m_max,precipitation_probability_max"
# The WMO's codes.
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


def forecast(place: Forecast, now: datetime.datetime) -> Weather:
    if place.latitude is None or place.longitude is None:
        raise VaultError("The weather has no place. Set weather.latitude and weather.longitude.")
    service = Service("Open-Meteo", "weather.url", place)
    day = now.date().isoformat()
    query = {
        "latitude": f"{place.latitude:.4f}",
        "longitude": f"{place.longitude:.4f}",
        # Left out, it is GMT. "auto" is the place's own, for a vault that names no zone.
        "timezone": getattr(now.tzinfo, "key", "auto"),
        "start_date": day,
        "end_date": day,
        "daily": _DAILY,
        "temperature_unit": place.unit,
    }
    data = service.data_of(service.ask(f"{place.url.rstrip('/')}/forecast?{urlencode(query)}"))
    with service.reading():
        at = data["daily"]["time"].index(day)
        code, low, high, rain = (data["daily"][name][at] for name in _DAILY.split(","))
        if not math.isfinite(low + high):
            raise ValueError
        return Weather(
            sky=_SKIES.get(code, "sky unknown"),
            low=float(low),
            high=float(high),
            unit=f"°{place.unit[0].upper()}",
            rain=None if rain is None else round(rain),
        )
