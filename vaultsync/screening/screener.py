"""Admits a text that a caller gives for a note.

Every text takes the same steps: its secrets are masked, it is made inert, its personal sentences
are encrypted, and it is marked private if those or its source ask for that.
"""

import logging
import re
from collections.abc import Callable, Container
from functools import cached_property, partial

from vaultsync.errors import VaultError
from vaultsync.notes.blocks import read_blocks
from vaultsync.notes.edit import yaml_text
from vaultsync.notes.encrypted_text import HIDDEN, MARKDOWN, has_encrypted
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.inert import inert, inert_body, inert_line, inert_sentence, original_body
from vaultsync.notes.parse import is_marked_private, parse_note
from vaultsync.privacy.chat_secrets import mask_conversation
from vaultsync.privacy.encryption import Plaintext
from vaultsync.privacy.secrets import MASK, NOT_A_SECRET, find_secrets, mask
from vaultsync.privacy.topics import personal_topic
from vaultsync.screening.known_words import KnownWords, known_words
from vaultsync.screening.personal_parts import personal_parts
from vaultsync.screening.sentence_encryption import SentenceEncrypter
from vaultsync.session.call import Call
from vaultsync.store.forgotten_record import load_forgotten

IN_THE_CLEAR = "[personal: false]"
"""A line that has this is not encrypted."""

_FIELD = re.compile(r"""(\s*(?:[\w -]+:|-)[ \t]+)(["']?)(.+)\2\s*""")
_LONGEST_NAME = 1000
_log = logging.getLogger("vaultsync")


def screened(text: str) -> str:
    """The first step for every text that is admitted: it lacks what may not be kept at all."""
    return mask_conversation([text])[0]


def holds_spoken_secret(text: str) -> bool:
    """Has it a secret in everyday words, which the rule `secrets` would let into git?"""
    return not find_secrets(text) and mask_conversation([text]) != [text]


def may_be_quoted(text: str, known: KnownWords | None = None) -> bool:
    """For a summary, which loses little by leaving a text out. So any personal topic counts."""
    is_secret = MASK in text or mask_conversation([text]) != [text]
    return not (is_secret or personal_topic(text) or (known and known.is_echo(text)))


class Screener:
    """Each method takes a text as it was given, and returns what a note may hold for it.

    Use it before the write, since the first personal sentence makes the vault's key.
    """

    def __init__(self, call: Call, dry_run: bool = False) -> None:
        self._call, self._encrypt = call, SentenceEncrypter(call, dry_run)

    @cached_property
    def _known(self) -> KnownWords:
        # A guest must not learn that they have guessed a word.
        return known_words(self._call) if self._call.audience.is_owner else KnownWords()

    def is_private(self, *admitted: str | None) -> bool:
        """Must what holds these texts be private? What a shared chat says stays readable there."""
        return self._call.audience.is_owner and has_encrypted(*admitted)

    def is_echo(self, text: str) -> bool:
        """Has it a word that would give away something that is encrypted?"""
        return self._known.is_echo(text)

    def is_fit_to_repeat(self, text: str) -> bool:
        """May it stand in the clear, for example in a job's output?"""
        return screened(text) == text and not personal_parts(text, self._known)

    def line(self, what: str, text: str, *, needed: bool = False, personal: bool = False) -> str:
        """A field, such as a title. `what` names it in an error. The caller asks `is_private`."""
        return self.hidden(self.plain_line(what, text, needed=needed), personal)

    def plain_line(self, what: str, text: str, *, needed: bool = False) -> str:
        """The first half of `line`, for words that go into a message before they are stored."""
        return self._shaped(text, partial(inert_line, what, needed=needed))

    def sentence(self, text: str, *, personal: bool = False) -> str:
        """The words of a list item. If they are `personal`, all of them are encrypted."""
        return self.marked(self.hidden(self.plain_sentence(text), personal))

    def plain_sentence(self, text: str) -> str:
        """The first half of `sentence`, for a caller that needs the words to choose their place."""
        return self._shaped(text, inert_sentence)

    def quote(self, text: str, escape: Callable[[str], str], *, personal: bool = False) -> str:
        """Text that nobody could send again without its secret, such as a feed's or a chat's."""
        text = load_forgotten(self._call.session.repo.root).taken_from_quote(text)
        return self.hidden(escape(screened(text)), personal)

    def paragraphs(self, text: str, layout: Callable[[str], str]) -> str:
        """An entry of a private note. `layout` makes one list item of it."""
        return "\n".join(map(self.hidden, inert(self._shaped(text, layout)).split("\n")))

    def check_names(self, *names: str) -> None:
        """A name or an alias is part of paths and links, so it is neither masked nor encrypted."""
        if any(holds_spoken_secret(name[:_LONGEST_NAME]) for name in names):
            raise VaultError("That name holds a secret, so nothing was written. Leave it out.")

    def body(self, text: str) -> str:
        """Markdown for the body of a new note. The caller asks `is_private`."""
        return "\n".join(self._hidden_lines(self._shaped(text, inert_body).split("\n"), (), 0))

    def note_lines(self, lines: list[str], kept: Container[int]) -> list[str]:
        """The lines of a whole note, of which those at the places `kept` were there before."""
        lines = [
            line if at in kept else self._shaped(line, str).replace("\n", " ")
            for at, line in enumerate(lines)
        ]
        lines = inert_lines(lines)
        front_end = read_frontmatter("\n".join(lines)).end
        admitted = self._hidden_lines(lines, kept, front_end)
        if admitted == lines or not self._call.audience.is_owner:
            return admitted
        private = parse_note("", "\n".join(admitted)).private_lines
        return [
            line if line == lines[at] or at + 1 in private else _with_private_tag(line)
            for at, line in enumerate(admitted)
        ]

    def hidden(self, line: str, personal: bool = False) -> str:
        """Encrypts the personal parts of a line that is inert already."""
        if not self._call.settings.privacy.encrypt_notes:
            return line
        if IN_THE_CLEAR in line or self._will_be_refused(line):
            return line
        for start, end in reversed(personal_parts(line, self._known, personal)):
            part = line[start:end]
            tag = " #private" * is_marked_private(part)
            line = line[:start] + self._encrypt(Plaintext(part, MARKDOWN)) + tag + line[end:]
        return line

    def marked(self, line: str, private: bool = False) -> str:
        """Tags an admitted line if it is personal, or `private` by its source."""
        is_private = private or self.is_private(line)
        return f"{line} #private" if is_private and not is_marked_private(line) else line

    def _shaped(self, text: str, shape: Callable[[str], str]) -> str:
        # The shape refuses an oversized text, before anything else reads it.
        shaped = shape(text)
        is_allowed = self._call.settings.rules.secrets == "off" or NOT_A_SECRET in text
        masked = text if is_allowed or self._will_be_refused(text) else screened(text)
        if masked != text:
            _log.warning("Part of the text may not be kept, such as a secret, and was masked.")
            shaped = shape(masked)
        if not self._call.audience.is_owner:
            # A ciphertext that a guest pastes must not be decrypted for them.
            shaped = HIDDEN.sub(lambda hidden: f"&#{ord(hidden[0][0])};{hidden[0][1:]}", shaped)
        return shaped

    def _will_be_refused(self, text: str) -> bool:
        """The rule `secrets` refuses a token and says where to keep it, so that it is not lost."""
        return self._call.settings.rules.secrets == "error" and mask(text) != text

    def _hidden_lines(self, lines: list[str], kept: Container[int], front_end: int) -> list[str]:
        blocks = read_blocks(lines, front_end)
        code = {number - 1 for block in blocks if block.kind == "code" for number in block.span}
        return [
            line
            if at in kept or at in code
            else self._hidden_field(line)
            if at < front_end
            else self.hidden(line)
            for at, line in enumerate(lines)
        ]

    def _hidden_field(self, line: str) -> str:
        if (field := _FIELD.fullmatch(line)) and (value := self.hidden(field[3])) != field[3]:
            return field[1] + yaml_text(value)
        return line


def inert_lines(lines: list[str]) -> list[str]:
    """The same number of lines, made inert. What is escaped already is not escaped twice."""
    return inert_body(original_body("\n".join(lines))).split("\n") if lines else []


def _with_private_tag(line: str) -> str:
    """In a table or in quotes, the end of the line is no place for a tag."""
    if line.rstrip().endswith(("|", '"')):
        return HIDDEN.sub(r"\g<0> #private", line, count=1)
    return f"{line.rstrip()} #private"
