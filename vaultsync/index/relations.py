"""The names of relations, from both ends.

`parent: Maya` in Ines's note says that her parent is Maya, and so that Maya's child is Ines.
"""

_SYMMETRIC = "colleague friend sibling partner spouse neighbour neighbor cousin related".split()
_PAIRS = (
    ("parent", "child"),
    ("grandparent", "grandchild"),
    ("manager", "manages"),
    ("owner", "owns"),
    ("employer", "employs"),
    ("used by", "uses"),
    ("part of", "includes"),
    ("member", "member of"),
    ("depends on", "needed by"),
    ("works on", "worked on by"),
)
_ONE_WAY = {
    "child": "mother father parents",
    "parent": "daughter son children",
    "sibling": "sister brother siblings",
    "spouse": "wife husband",
    "colleague": "colleagues coworker",
    "friend": "friends",
}
_INVERSES = {
    **{name: name for name in _SYMMETRIC},
    **dict(_PAIRS),
    **{second: first for first, second in _PAIRS},
    **{name: inverse for inverse, names in _ONE_WAY.items() for name in names.split()},
    "works at": "employs",
    "reports to": "manages",
    "owned by": "owns",
}


def relation_name(key: str) -> str:
    return " ".join(key.lower().replace("_", " ").replace("-", " ").split())


def is_known_relation(relation: str) -> bool:
    """Under a known relation, a plain name counts as if it were a link."""
    return relation in _INVERSES


def inverse(relation: str) -> str:
    if relation in _INVERSES:
        return _INVERSES[relation]
    return relation.removesuffix(" of") if relation.endswith(" of") else f"{relation} of"
