import pytest

from vaultsync.errors import VaultError
from vaultsync.settings.credentials import credential

NAME = "VAULTSYNC_FEED_TOKEN"


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    return tmp_path / NAME


def test_the_environment_comes_before_systemd(file, monkeypatch):
    assert credential(NAME) is None
    file.write_text("stored\n")
    monkeypatch.setenv(NAME, " ")
    assert credential(NAME) == "stored"
    monkeypatch.setenv(NAME, "given\r")
    assert credential(NAME) == "given"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(file, encoding):
    file.write_bytes("grüne Tür\r\n".encode(encoding))
    assert credential(NAME) == "grüne Tür"


@pytest.mark.parametrize("data", [b"sesame\nsecond", b"sesame\xff", b"sesame\x00"])
def test_what_is_not_one_line_of_text_is_refused_unquoted(file, data):
    file.write_bytes(data)
    with pytest.raises(VaultError, match=NAME) as caught:
        credential(NAME)
    assert "sesame" not in str(caught.value)


def test_an_unreadable_credential_is_not_taken_for_none(file):
    file.mkdir()
    with pytest.raises(VaultError, match="Is a directory"):
        credential(NAME)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("{}=a=b#c", "a=b#c"),
        (" export {} = a b ", "a b"),
        ("{}='a \"b\\ $c'", 'a "b\\ $c'),
        ('{}="a \\"b\\n"', 'a "b\\n'),
        ("{0}=old\r{0}=new\r\n#{0}=off\r\n{0}_2=other", "new"),
        ("{}=", None),
    ],
)
def test_the_environment_file_comes_last(tmp_path, monkeypatch, line, value, encoding):
    monkeypatch.setenv("VAULTSYNC_CONFIG_DIR", str(tmp_path))
    (tmp_path / "secrets.env").write_bytes(f"{line.format(NAME)}\r\nNEXT=1".encode(encoding))
    assert credential(NAME) == value
    monkeypatch.setenv(NAME, "given")
    assert credential(NAME) == "given"
