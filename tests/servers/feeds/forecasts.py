"""Open-Meteo's forecast."""

from datetime import date, timedelta
from zoneinfo import ZoneInfo

from tests.servers.feeds.server import Server


class WeatherServer(Server):
    def __init__(self):
        super().__init__()
        self.settings = f"weather:\n  url: {self.url}/v1\n  latitude: 52.52\n  longitude: 13.41\n"
        self.code, self.low, self.high, self.rain, self.query = 61, 4.0, 11.5, 70, {}

    def serve(self, handler, path, query):
        if path != "/v1/forecast":
            return handler.send(404, {"error": True, "reason": "Not Found"})
        self.query = query
        assert abs(float(query["latitude"])) <= 90 and abs(float(query["longitude"])) <= 180
        assert query["timezone"] == "auto" or ZoneInfo(query["timezone"])
        units = {"celsius": (1, 0), "fahrenheit": (1.8, 32)}
        scale, shift = units[query.get("temperature_unit", "celsius")]
        values = {
            "weather_code": self.code,
            "temperature_2m_min": round(self.low * scale + shift, 1),
            "temperature_2m_max": round(self.high * scale + shift, 1),
            "precipitation_probability_max": self.rain,
        }
        first, last = (date.fromisoformat(query[key]) for key in ("start_date", "end_date"))
        days = [str(first + timedelta(day)) for day in range((last - first).days + 1)]
        daily = {name: [values[name]] * len(days) for name in query["daily"].split(",")}
        return handler.send(200, {"daily": {"time": days, **daily}})
