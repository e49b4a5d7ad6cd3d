# Settings for vaultsync. This file is committed, so keep secrets out of it.
format: 1

# Your exchanges with assistants are kept in Episodes/, as private notes.
episodes:
  keep: true

# Examples. Remove the "# " before a setting to use it.
# timezone: Europe/Berlin
# languages: [de, en]
# schedule:
#   briefing: weekdays 07:00
# exclude: [Archive]
# privacy:
#   private: [Work/Reviews]
# recall:
#   memories: 3
#   threshold: 0.55
# rules:
#   dated: warn
# local_only: [TOOLS.md]
# layout:
#   daily: Daily
