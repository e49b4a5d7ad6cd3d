"""The generated notes in Views/, and the morning brief.

Each is a function of the notes and the date, so two devices with the same notes write the same.
"""
