"""Data from outside services: a module for each of the morning's feeds, and finance/.

To add a feed, write a module like weather.py and list it in `FEEDS` in readings.py. Its section
of the device's settings goes in settings/feed_settings.py. The jobs write and send what it gives.
"""
