import pytest

from vaultsync import limits
from vaultsync.settings.yaml_tree import YamlError, read_fields


@pytest.mark.parametrize(
    "typed", ["06:45", "no", "007", "1e3", "2032-05-04", "[[Ida]]", "{{date}}"]
)
def test_scalars_stay_as_typed(typed):
    assert read_fields(f"é: {typed}")[0].value == typed


def test_shapes_and_lines():
    text = "a: ~\nb: &b [1, '']\n\nc:\n  d: *b\n  e: |\n    x\n\n# end\nf: !!python/name:os.sep x"
    assert [(f.key, f.value, f.line, f.end_line) for f in read_fields(text)] == [
        ("a", None, 1, 1),
        ("b", ["1", ""], 2, 2),
        ("c", {"d": ["1", ""], "e": "x\n"}, 4, 7),
        ("f", "x", 10, 10),
    ]


def test_only_newlines_count_as_lines():
    assert read_fields("a: x\u2028y\x85z\nb: 1")[1].line == 2


def doubling(first):
    return f"k0: &k0 {first}\n" + "".join(
        f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(35)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (doubling("x"), "expand too far"),
        (doubling("x" * 100_000), "expand too far"),
        ("a: &a [*a]", "expand too far"),
        ("a: " + "[" * 100_000, "nest"),
        ("a:\n" + "- " * (limits.NESTING + 1), "nested more than"),
        ("a: " + "x" * limits.YAML_CHARACTERS, "longer than"),
        ("[a]: b", "key is not plain"),
        ("a: *missing", "undefined alias"),
        ("a: \ud800", "control character"),
    ],
    ids=lambda value: ascii(value[:16]),
)
def test_refused(text, cause):
    with pytest.raises(YamlError, match=cause):
        read_fields(text)
