from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from vaultsync.errors import VaultError
from vaultsync.feeds.weather import Weather

NOW = datetime(2031, 3, 20, 6, 50, tzinfo=ZoneInfo("Pacific/Auckland"))


def daily(day="2031-03-20", low=1):
    values = {"weather_code": [0], "temperature_2m_min": [low], "temperature_2m_max": [2]}
    return {"daily": {"time": [day], "precipitation_probability_max": [0], **values}}


def test_the_forecast_is_for_the_vaults_day(weather, feeds_of):
    weather.fail(500)
    assert feeds_of(weather.settings)["weather"](NOW) == Weather("light rain", 4, 11.5, "°C", 70)
    assert weather.query["timezone"] == "Pacific/Auckland"
    assert weather.query["start_date"] == "2031-03-20"


def test_fahrenheit_no_named_zone_and_no_chance_of_rain(weather, feeds_of):
    weather.code, weather.rain = None, None
    fetch = feeds_of(weather.settings + "  unit: Fahrenheit\n")["weather"]
    found = fetch(NOW.astimezone(timezone(timedelta(hours=13))))
    assert found == Weather("sky unknown", 39.2, 52.7, "°F", None)
    assert weather.query["timezone"] == "auto"


def test_zero_is_a_place_and_half_a_place_is_not(weather, feeds_of):
    settings = f"weather:\n  url: {weather.url}/v1/\n  latitude: 0\n"
    with pytest.raises(VaultError, match=r"weather\.longitude"):
        feeds_of(settings)["weather"](NOW)
    assert feeds_of(settings + "  longitude: 0\n")["weather"](NOW).high == 11.5


@pytest.mark.parametrize(
    "body",
    [
        b"<html>",
        b"{",
        {},
        daily("2031-03-19"),
        *(daily(low=low) for low in (None, "1", float("nan"))),
    ],
)
def test_broken_data_is_an_error(weather, feeds_of, body):
    fetch = feeds_of(weather.settings)["weather"]
    weather.answer(daily())
    assert fetch(NOW) == Weather("clear", 1, 2, "°C", 0)
    weather.answer(body)
    with pytest.raises(VaultError, match="Open-Meteo sent"):
        fetch(NOW)
