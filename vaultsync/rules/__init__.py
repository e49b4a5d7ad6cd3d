"""The rules that a change to the vault must keep. They are pure: a change in, findings out."""
