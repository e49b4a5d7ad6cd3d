"""A seeded vault of any size, and messages to ask of it. See docs/speed-benchmark.md."""

import datetime
import random
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from wordfreq import get_frequency_dict

ENTRIES_PER_NOTE = 20
_ENTRIES_PER_FACT = 100
_MOST_DAYS = 3650
_WORDS = 50_000
_COMMON_WORDS = 150
_FIRST_NAMES = """Maya Tom Ines Ravi Chloe Jonas Amara Felix Noor Diego Hana Piotr Leila Oscar Yuki
    Samir Greta Kofi Elena Bruno Priya Lars Zara Mateo Nadia Hugo Aisha Viktor Lucia
    Emeka""".split()
_SYLLABLES = "ba ber chen da dor fal gar hol ka kin lo mar nes o pel ri sen ta vik wen".split()
_TAGS = "work home health money travel garden reading important".split()
_QUESTIONS = (
    "what did {person} say about the {words}?",
    "when did we last talk about {words} with {person}?",
    "I'm meeting {person} later, anything on {words}?",
    "how is {project} doing with the {words}?",
    "where did I put the {words}?",
    "remind me what we decided about {words}",
    "what happened with the {words} in {month}?",
    "{words}",
)


class Author:
    """Writes sentences whose words are as frequent as in real English, about a cast in which a
    few people and projects come up far more often than the rest."""

    def __init__(self, entries: int, seed: int = 1) -> None:
        self.notes = entries // ENTRIES_PER_NOTE
        self._facts = entries // _ENTRIES_PER_FACT
        self._chance = random.Random(0)
        frequencies = get_frequency_dict("en", "large")
        self._words = [word for word in frequencies if word.isascii() and word.isalpha()][:_WORDS]
        self._shares = list(accumulate(frequencies[word] for word in self._words))
        self._common = set(self._words[:_COMMON_WORDS])
        self._people = self._names(max(3, self.notes * 6 // 100), _FIRST_NAMES)
        self._projects = self._names(max(1, self.notes * 2 // 100), [""])
        self._fame = list(accumulate(1 / rank for rank in range(1, len(self._people) + 1)))
        self._today = datetime.date.today()
        self._days = min(_MOST_DAYS, self.notes * 70 // 100)
        self._chance.seed(seed)

    def write(self, root: Path) -> None:
        for path, text in self._notes():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text, encoding="utf-8")

    def sentence(self) -> str:
        words = self._some_words(self._chance.randint(6, 22))
        if self._chance.random() < 0.2:
            words.insert(self._chance.randrange(len(words)), _link("People", self._person()))
        if self._chance.random() < 0.1:
            words.insert(self._chance.randrange(len(words)), _link("Projects", self._project()))
        if self._chance.random() < 0.1:
            words.insert(self._chance.randrange(len(words)), str(self._chance.randrange(2000)))
        if self._chance.random() < 0.1:
            words.append(f"#{self._chance.choice(_TAGS)}")
        text = " ".join(words)
        return text[0].upper() + text[1:]

    def question(self, entry: str) -> str:
        """About two to four of the entry's own words. Half of the questions name an entity."""
        telling = [w for w in entry.split() if w.isalpha() and w.lower() not in self._common]
        count = min(len(telling), self._chance.randint(2, 4))
        return self._chance.choice(_QUESTIONS).format(
            words=" ".join(self._chance.sample(telling, count) or self._some_words(3)),
            person=self._person(),
            project=self._project(),
            month=f"{self._day():%B %Y}",
        )

    def _notes(self) -> Iterator[tuple[str, str]]:
        for back in range(1, self._days + 1):
            day = self._today - datetime.timedelta(back)
            yield f"Daily/{day}.md", f"# {day}\n\n## Log\n\n{self._lines(f'{day}: ')}"
        for name in self._people:
            front = f'type: person\ncolleague: "{_link("People", self._person())}"'
            yield f"People/{name}.md", f"---\n{front}\n---\n# {name}\n\n{self._lines()}"
        for name in self._projects:
            front = f'type: project\nowner: "{_link("People", self._person())}"'
            yield f"Projects/{name}.md", f"---\n{front}\n---\n# {name}\n\n{self._lines()}"
        tasks = self.notes * 4 // 100
        for number in range(1, tasks + 1):
            yield f"Tasks/T-{number:02}.md", self._task(number, is_open=number > tasks - 20)
        for number in range(self.notes - self._days - len(self._people + self._projects) - tasks):
            title = " ".join([*self._some_words(3), str(number)]).capitalize()
            if number % 2:
                yield f"Guides/{title}.md", f"# {title}\n\n{self._prose()}"
            else:
                day = self._day()
                yield f"Meetings/{day} {title}.md", f"# {title}\n\n{self._dialogue(day)}"
        yield "Facts/long-term.md", "".join(map(self._fact, range(self._facts)))

    def _lines(self, lead: str = "") -> str:
        return "".join(f"- {lead}{self.sentence()}\n" for _ in range(ENTRIES_PER_NOTE))

    def _prose(self) -> str:
        paragraphs = [f"{self.sentence()}. {self.sentence()}.\n\n" for _ in range(ENTRIES_PER_NOTE)]
        for at in range(0, ENTRIES_PER_NOTE, 7):
            paragraphs[at] = f"## {' '.join(self._some_words(3)).capitalize()}\n\n{paragraphs[at]}"
        return "".join(paragraphs)

    def _dialogue(self, day: datetime.date) -> str:
        speakers = self._person(), self._person()
        return "".join(
            f"- {day}: {speakers[at % 2]}: {self.sentence()}{self._chance.choice('..?')}\n"
            for at in range(ENTRIES_PER_NOTE)
        )

    def _task(self, number: int, is_open: bool) -> str:
        title, state = " ".join(self._some_words(5)).capitalize(), "open" if is_open else "done"
        front = f"type: task\nid: T-{number:02}\nuid: u{number:011x}\ntitle: {title}"
        return f"---\n{front}\nstate: {state}\nowner: me\n---\n\n{self._lines()}"

    def _fact(self, number: int) -> str:
        said = f"{self._project()} uses {' '.join(self._some_words(5))}"
        data = f"[category: project] [personal: false] [source: added] [id: f{number:07x}]"
        return f"- {self._day()}: {said} {data}\n"

    def _some_words(self, count: int) -> list[str]:
        return self._chance.choices(self._words, cum_weights=self._shares, k=count)

    def _names(self, count: int, first_names: list[str]) -> list[str]:
        names: dict[str, None] = {}
        while len(names) < count:
            last = "".join(self._chance.choices(_SYLLABLES, k=3)).capitalize()
            names[f"{self._chance.choice(first_names)} {last}".strip()] = None
        return list(names)

    def _person(self) -> str:
        return self._chance.choices(self._people, cum_weights=self._fame)[0]

    def _project(self) -> str:
        return self._chance.choices(self._projects, cum_weights=self._fame[: len(self._projects)])[
            0
        ]

    def _day(self) -> datetime.date:
        return self._today - datetime.timedelta(self._chance.randint(1, self._days))


def _link(folder: str, name: str) -> str:
    return f"[[{folder}/{name}|{name}]]"
