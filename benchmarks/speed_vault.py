"""Writes a seeded vault of a busy user's two years. See docs/speed-benchmark.md.

python benchmarks/speed_vault.py DATA FOLDER ENTRIES

Most of it is episodes, from five hosts and five projects, with 3% of the user's sentences
encrypted. Each 100,000 entries have 300 facts, 500 tasks and 100 people, besides daily notes and
guides. Hot memory has 54 lines and the portrait 100. speed_text.py says what DATA holds.

It is committed and not indexed. Its key goes where every vault's does, under XDG_CONFIG_HOME.
"""

import random
import subprocess
import sys
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import accumulate, chain
from pathlib import Path

from speed_text import Corpus, Pattern, Remixer, read_corpus

from vaultsync import limits
from vaultsync.memory.episodes import message_ids
from vaultsync.memory.episodes.episode_notes import Episode, message_item
from vaultsync.memory.scope import CHATS, EVERYWHERE, project_scope, scope_mark
from vaultsync.notes.episode_format import ASSISTANT, ME, SENTENCE_BINDING
from vaultsync.notes.fact_lines import fact_line
from vaultsync.notes.inert import escape_markup
from vaultsync.notes.links import link_to
from vaultsync.privacy.encryption import Plaintext, encrypt, new_key, store_key
from vaultsync.privacy.secrets import mask
from vaultsync.privacy.topics import PERSONAL, category_of
from vaultsync.screening.redaction import Redacted
from vaultsync.screening.sentence_encryption import with_key_listed
from vaultsync.settings.config import SETTINGS_FILE, Layout
from vaultsync.store.setup.vault_init import initialise

PROJECTS = "atlas", "billing", "homelab", "thesis", "website"
_DAYS = 730
_ENTRIES_PER_FACT, _ENTRIES_PER_TASK, _ENTRIES_PER_PERSON = 333, 200, 1000
_ENCRYPTED, _IN_PROJECTS, _LIVE_TASKS = 0.03, 0.3, 0.08
_MEAN_TURNS = 8
_HOT_LINES, _PORTRAIT_LINES, _DIGESTS = 18, 100, 50
_CHAT_HOSTS, _CODING_HOSTS = ("hermes", "openclaw", "telegram"), ("claude", "codex")
_DEVICES = "a1b2c3", "d4e5f6"
_FIRST_NAMES = """Maya Tom Ines Ravi Chloe Jonas Amara Felix Noor Diego Hana Piotr Leila Oscar Yuki
    Samir Greta Kofi Elena Bruno Priya Lars Zara Mateo Nadia Hugo Aisha Viktor Lucia
    Emeka""".split()
_TAGS = "work home money travel garden reading important".split()
_LAYOUT = Layout()

Notes = Iterator[tuple[str, str]]
"""Paths, each with its text."""


def write_vault(corpus: Corpus, root: Path, entries: int) -> None:
    """The vault has that many rows in its index, to within about 2%."""
    root = initialise(root).root
    author, settings = _Author(corpus, entries), root / SETTINGS_FILE
    store_key(author.key, root)
    settings.write_text(with_key_listed(settings.read_text("utf-8"), author.key), "utf-8")
    for path, text in author.notes():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, "utf-8")
    # With this threshold git writes one pack, and not a file for each note.
    git = ["git", "-C", str(root), "-c", "core.bigFileThreshold=1"]
    git += ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    subprocess.run([*git, "add", "--all"], check=True)
    subprocess.run([*git, "commit", "--quiet", "--amend", "--no-edit", "--no-verify"], check=True)


class _Author:
    def __init__(self, corpus: Corpus, entries: int) -> None:
        self.key, self._entries, self._today = new_key(), entries, date.today()
        self._chance = random.Random(entries)
        self._text = Remixer(corpus, self._chance)
        said = [sentence for asked, _ in self._text.turns for sentence in asked.sentences]
        self._statements = [one for one in said if one.words[-1].endswith(".")]
        self._about_me = [one for one in self._statements if one.words[0] in ("I", "My", "We")]
        people = (
            f"{self._chance.choice(_FIRST_NAMES)} {self._text.rare_word().capitalize()}"
            for _ in range(max(5, entries // _ENTRIES_PER_PERSON))
        )
        self._people = list(dict.fromkeys(people))
        self._fame = list(accumulate(1 / rank for rank in range(1, len(self._people) + 1)))
        self._rows = 0
        self._openings: list[tuple[Episode, str]] = []

    def notes(self) -> Notes:
        """Episodes fill what the other notes leave. The last notes refer to episodes."""
        kinds = self._daily, self._entities, self._guides, self._tasks, self._facts, self._hot
        for path, text in chain.from_iterable(kind() for kind in kinds):
            self._rows += 1 + sum(line not in ("", "---") for line in text.split("\n"))
            yield path, text
        digests = min(_DIGESTS, self._entries // 500)
        self._rows += _PORTRAIT_LINES + digests * len(_CHAT_HOSTS + _CODING_HOSTS)
        first = self._rows
        while self._rows < self._entries:
            days_ago = _DAYS * (self._entries - self._rows) // (self._entries - first + 1)
            yield self._episode(self._today - timedelta(1 + days_ago))
        yield _LAYOUT.portrait, self._portrait()
        for host in _CHAT_HOSTS + _CODING_HOSTS:
            yield f"{_LAYOUT.rooms}/{host}.md", self._room(host, digests)

    def _episode(self, day: date) -> tuple[str, str]:
        chance, turns = self._chance, self._text.turns
        project = chance.choice(PROJECTS) if chance.random() < _IN_PROJECTS else ""
        host, key = chance.choice(_CODING_HOSTS if project else _CHAT_HOSTS), self._hex(8)
        stem = f"{_LAYOUT.episodes}/{day:%Y-%m}/{day} {host} {key} {chance.choice(_DEVICES)}"
        episode, items = Episode(stem, day, host, project, key), []
        self._text.change_subject([self._person().split()[0]])
        start, when = chance.randrange(len(turns)), datetime.combine(day, time(7))
        when += timedelta(minutes=chance.randrange(14 * 60))
        for turn in turns[start : start + 1 + int(chance.expovariate(1 / _MEAN_TURNS))]:
            when += timedelta(minutes=1)
            for speaker, pattern in zip((ME, ASSISTANT), turn, strict=True):
                if (said := self._message(pattern, speaker == ME)).text:
                    id = message_ids.of_turn(key, self._hex(8), speaker, Redacted(""))
                    size = limits.EPISODE_MESSAGE if speaker == ME else limits.EPISODE_REPLY
                    items.append(message_item(id, when, speaker, said.cut(size), self._sealed))
        self._rows += 1
        self._openings.append((episode, items[0].id))
        return f"{stem}.md", episode.frontmatter() + "".join(f"{item.text}\n" for item in items)

    def _message(self, pattern: Pattern, is_users: bool) -> Redacted:
        text, personal = "", []
        for real in pattern.sentences:
            sentence = self._text.sentence(real)
            text += (real.lead if text else "") + sentence
            if is_users and self._chance.random() < _ENCRYPTED:
                span = len(text) - len(sentence), len(text)
                personal.append((span, self._chance.choice(PERSONAL)))
        for code in pattern.code:
            text += f"\n\n```\n# {self._text.sentence(self._chance.choice(self._text.prose))}\n"
            text += "\n".join(code[:600].split("\n")[:-1]) + "\n```"
        self._rows += len(pattern.sentences) + len(pattern.code)
        return Redacted(text, tuple(personal))

    def _sealed(self, plain: Plaintext) -> str:
        return f"[sealed: {encrypt(plain, SENTENCE_BINDING, self.key)}]"

    def _daily(self) -> Notes:
        lines = max(4, self._entries // 25 // _DAYS)
        for days_ago in self._chance.sample(range(_DAYS), min(_DAYS, self._entries // 25 // lines)):
            day = self._today - timedelta(1 + days_ago)
            yield f"{_LAYOUT.daily}/{day}.md", f"# {day}\n\n## Log\n\n{self._log([day] * lines)}"

    def _entities(self) -> Notes:
        others = (self._text.rare_word() for _ in range(self._entries // 20_000))
        for folder, kind, relation, names in (
            (_LAYOUT.people, "person", "colleague", self._people),
            (_LAYOUT.projects, "project", "owner", dict.fromkeys([*PROJECTS, *others])),
        ):
            for name in names:
                front = f'---\ntype: {kind}\n{relation}: "{self._link()}"\n---'
                log = self._log(sorted(self._day() for _ in range(self._chance.randint(2, 20))))
                yield f"{folder}/{name}.md", f"{front}\n# {name}\n\n{log}"

    def _guides(self) -> Notes:
        for number in range(self._entries // 1000):
            self._text.change_subject()
            start = self._chance.randrange(len(self._text.prose))
            sentences = map(self._text.sentence, self._text.prose[start : start + 40])
            pairs = zip(sentences, sentences, strict=False)
            body = "\n\n".join(escape_markup(mask(" ".join(pair))) for pair in pairs)
            title = f"{self._text.rare_word().capitalize()} {self._text.rare_word()} {number}"
            yield f"{_LAYOUT.guides}/{title}.md", f"# {title}\n\n{body}\n"

    def _tasks(self) -> Notes:
        count = self._entries // _ENTRIES_PER_TASK
        for number in range(1, count + 1):
            is_live = number > count * (1 - _LIVE_TASKS)
            day = self._today - timedelta(1 + _DAYS * (count - number) // count)
            title = " ".join([*filter(str.isalpha, self._statement().split())][-7:]).capitalize()
            front = [
                f"type: task\nid: T-{number:02}\nuid: u{self._hex(11)}",
                f"title: {title} {self._text.rare_word()}",
                f"state: {'open' if is_live else 'done'}\nowner: me",
                *[f"due: {day + timedelta(60)}"] * (number % 3 == 0),
            ]
            text = "\n".join(["---", *front, "---", "", "## Log", "", self._log([day] * 2)])
            yield f"{_LAYOUT.tasks}/T-{number:02}.md", text

    def _facts(self) -> Notes:
        count = self._entries // _ENTRIES_PER_FACT
        for path, title, days in (
            (_LAYOUT.long_term, "Long-term", [self._day() for _ in range(count - count // 2)]),
            (_LAYOUT.short_term, "Short-term", [self._day(60) for _ in range(count // 2)]),
        ):
            lines = "".join(f"{self._fact(day)}\n" for day in sorted(days))
            yield path, f"# {title} facts\n\n{lines}"

    def _fact(self, day: date) -> str:
        """It is encrypted if vaultsync takes it for personal."""
        words, id = self._short_statement().rstrip(".!?"), f"f{self._hex(7)}"
        data = {"confidence": "0.9", "source": "chat", "id": id}
        if (category := category_of(words)) not in PERSONAL:
            return fact_line(day, words, {"category": category, **data}, private=True)
        sealed = encrypt(Plaintext(words, category), id, self.key)
        return fact_line(day, "", {"sealed": sealed, **data}, private=True)

    def _hot(self) -> Notes:
        for path, title in zip(_LAYOUT.hot, ("Memory", "User", "Now"), strict=True):
            lines = (f"- {self._day(6)}: {self._short_statement()}\n" for _ in range(_HOT_LINES))
            yield path, f"# {title}\n\n{''.join(lines)}"

    def _portrait(self) -> str:
        lines = []
        for number, (episode, id) in enumerate(
            self._chance.choices(self._openings, k=_PORTRAIT_LINES)
        ):
            words = self._short_statement()
            scope = project_scope(episode.project) if episode.project else EVERYWHERE
            if (category := category_of(words)) in PERSONAL:
                words, scope = self._sealed(Plaintext(words, category)), CHATS
            marks = f"[weight: {1 + number % 40 / 10}] [from: {link_to(f'{episode.stem}.md', id)}]"
            lines.append(f"- {episode.day}: {words}{scope_mark(scope)} {marks}\n")
        return "---\nprivate: true\n---\n# Portrait\n\n" + "".join(sorted(lines))

    def _room(self, host: str, digests: int) -> str:
        episodes = [episode for episode, _ in self._openings if episode.host == host][-digests:]
        return "---\ntype: room\naudience: owner\nprivate: true\n---\n\n## Digests\n\n" + "".join(
            f"- {one.day} 22:00: {self._statement()} (from {link_to(f'{one.stem}.md', 'episode')})"
            f" [id: {self._hex(12)}] #private\n"
            for one in episodes
        )

    def _log(self, days: list[date]) -> str:
        self._text.change_subject()
        return "".join(
            f"- {day}: {self._statement()}"
            + (f" With {self._link()}." if self._chance.random() < 0.2 else "")
            + (f" #{self._chance.choice(_TAGS)}\n" if self._chance.random() < 0.1 else "\n")
            for day in days
        )

    def _statement(self) -> str:
        return escape_markup(mask(self._text.sentence(self._chance.choice(self._statements))))

    def _short_statement(self) -> str:
        self._text.change_subject()
        while len(text := self._text.sentence(self._chance.choice(self._about_me))) > 100:
            pass
        return escape_markup(mask(text))

    def _person(self) -> str:
        return self._chance.choices(self._people, cum_weights=self._fame)[0]

    def _link(self) -> str:
        return link_to(f"{_LAYOUT.people}/{(name := self._person())}.md", name)

    def _day(self, within: int = _DAYS) -> date:
        return self._today - timedelta(self._chance.randint(1, within))

    def _hex(self, digits: int) -> str:
        return f"{self._chance.getrandbits(4 * digits):0{digits}x}"


if __name__ == "__main__":
    if len(sys.argv) != 4 or not sys.argv[3].isdigit() or int(sys.argv[3]) < 1000:
        raise SystemExit(f"{__doc__}ENTRIES is 1000 or more.")
    if Path(sys.argv[2]).exists():
        raise SystemExit(f"{sys.argv[2]} exists. Name a new folder.")
    write_vault(read_corpus(Path(sys.argv[1])), Path(sys.argv[2]), int(sys.argv[3]))
