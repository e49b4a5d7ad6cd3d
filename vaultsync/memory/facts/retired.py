"""retired.md: which facts were forgotten or superseded, told without their words.

A hash reads `KEY.HMAC`. For a personal fact KEY names a secret key. For a general one it is a
public salt, so that a device without any key also knows not to learn it again.
"""

import datetime
import hashlib
import hmac
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vaultsync.memory.facts.fact import SHARED_CHAT
from vaultsync.notes.fact_lines import FactLine, fact_line
from vaultsync.privacy.keys import Key


@dataclass(frozen=True)
class Retirement:
    """One that was made `by_shared` says nothing about a private fact with the same words."""

    id: str
    day: datetime.date | None
    successor: str
    by_shared: bool


class Retired:
    def __init__(self, lines: Sequence[FactLine], keys: Mapping[str, Key]) -> None:
        self.lines = lines
        self.by_id: dict[str, Retirement] = {}
        self._by_hash: dict[str, list[Retirement]] = defaultdict(list)
        for line in lines:
            if name := line.attributes.get("id"):
                by_shared = line.attributes.get("source") == SHARED_CHAT
                found = Retirement(name, line.day, line.attributes.get("successor", ""), by_shared)
                self.by_id[name] = found
                self._by_hash[line.attributes.get("hash", "")].append(found)
        used = sorted({digest.partition(".")[0] for digest in self._by_hash})
        salts = [name for name in used if name.startswith("s")]
        self._salt = salts[0] if salts else f"s{secrets.token_hex(8)}"
        self._hash_keys = {name: name.encode() for name in salts}
        self._hash_keys |= {name: keys[name].derived("hash") for name in used if name in keys}

    def saying(self, digest: bytes) -> list[Retirement]:
        """The retirements of facts whose words have this digest."""
        hashes = (_keyed(name, key, digest) for name, key in self._hash_keys.items())
        return [found for keyed in hashes for found in self._by_hash.get(keyed, ())]

    def hash_of(self, digest: bytes, key: Key | None) -> str:
        if key:
            return _keyed(key.id, key.derived("hash"), digest)
        return _keyed(self._salt, self._salt.encode(), digest)


def _keyed(name: str, key: bytes, digest: bytes) -> str:
    return f"{name}.{hmac.digest(key, digest, hashlib.sha256).hex()[:32]}"


def retirement_line(
    day: datetime.date, fact_id: str, keyed: str, successor: str, by_shared: bool
) -> str:
    data = {"hash": keyed, "successor": successor, "source": SHARED_CHAT * by_shared, "id": fact_id}
    return fact_line(day, "Superseded" if successor else "Forgotten", data)
