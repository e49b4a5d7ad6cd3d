"""The jobs that the agent, a systemd timer or `vaultsync run` starts, and their scheduler.

To add a job, write a function like `tidy` in nightly.py and list it in `JOBS` in schedule.py.
Its default time is a field of `Schedule` in settings/timetable.py.
"""
