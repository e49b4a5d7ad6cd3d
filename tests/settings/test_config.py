import pytest

from vaultsync.settings.config import Settings, parse_settings
from vaultsync.settings.schema import SettingsError


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "recall:\nmodel:\n"])
def test_defaults(text):
    assert parse_settings(text) == Settings()


def test_values():
    settings = parse_settings(
        "timezone: Europe/Oslo\nexclude: Archive\n"
        "layout:\n  daily: .\n  people: Crew/\nrecall: {memories: 0, threshold: .7}\n"
    )
    assert (settings.timezone.key, settings.exclude) == ("Europe/Oslo", ("Archive",))
    assert (settings.layout.daily, settings.layout.people_index) == ("", "Crew/index.md")
    assert (settings.recall.memories, settings.recall.threshold) == (0, 0.7)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("recall:\n  memories: many", 3, "recall.memories cannot be 'many'"),
        ("recall:\n  threshold: 55", 3, "from 0 to 1"),
        ("recall:\n  threshold: nan", 3, "from 0 to 1"),
        ("hot:\n  cap: -1", 3, "whole number"),
        ("timezone: Atlantis", 2, "time zone"),
        ("timezone: Europe", 2, "time zone"),
        ("layout:\n  inbox: ../out", 3, "inside the vault"),
        ("layout:\n  inbox: /tmp", 3, "inside the vault"),
        ("layout:\n  memory: .git/a.md", 3, "hidden"),
        ("layout:\n  memory: MEMORY", 3, ".md"),
        ("episodes:\n  keep: maybe", 3, "episodes.keep"),
        ("episodes:\n  since: yesterday", 3, "episodes.since"),
        ("episodes:\n  pauses: [soon]", 3, "episodes.pauses"),
        ("privacy: Diary", 2, "indented"),
        ("privacy:\n  private: [a, {b: c}]", 3, "privacy.private"),
        ("model: a\nmodel: b", 3, "set twice"),
        ("recall:\n\tmemories: 1", 3, "Not valid YAML"),
    ],
)
def test_a_bad_setting_is_named_with_its_line(text, line, words):
    with pytest.raises(SettingsError, match=f"^vaultsync.yaml:{line}: ") as caught:
        parse_settings(f"format: 1\n{text}\n")
    assert words in str(caught.value)


def test_an_unknown_setting_warns_and_suggests():
    (warning,) = parse_settings("recall:\n  entities: 1\n  treshold: 0.2\n").warnings
    assert (warning.line, warning.level) == (3, "warning")
    assert "recall.treshold. Did you mean 'threshold'?" in str(warning)


def test_a_newer_format_is_read_but_not_written():
    settings = parse_settings("format: 3\n")
    with pytest.raises(SettingsError, match="Upgrade"):
        settings.require_known_format()
