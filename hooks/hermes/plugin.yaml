name: vaultsync
description: Long-term memory in a git repository of Markdown
kind: exclusive
