"""Judges a phrase: whether it describes something that lasts, stands alone, or is a name."""

import re

from vaultsync.clock import WEEKDAYS
from vaultsync.language.english import PEOPLES, PETS, PREPOSITIONS, ROLES, TITLES, word_set
from vaultsync.language.frequency import frequency
from vaultsync.privacy.topics import category_of
from vaultsync.statements.stated_relations import is_name

_DAY = "|".join(WEEKDAYS)
HABITUAL = re.compile(
    rf"\b(?:every (?:other )?(?:day|morning|evening|night|week\w*|month|year|summer|\d+|{_DAY})|"
    rf"(?:{_DAY}|weekend|weekday|morning|evening)s|daily|weekly|nightly|"
    r"hourly|monthly|"
    r"(?:once|twice|times|days) (?:a|per) \w+|(?:each|per) (?:day|morning|week|month))\b",
    re.I,
)
PASSING = re.compile(
    r"\b(?:today|tonight|tomorrow|yesterday|right now|at the moment|atm|for now|for once|so far|"
    r"(?:this|next|last|all) (?:week\w*|night|day|time)|in (?:\w+ )?(?:minutes?|mins?|hours?|"
    r"a bit)|"
    r"lately|later|soon|earlier|already|yet|temporarily|until|for (?:the|a) (?:day|week\w*|night)|"
    r"on (?:holiday|vacation|fire|the way|my way))\b|\d%$",
    re.I,
)
_POINTING = re.compile(
    r"\b(?:this(?! (?:repo|project|house|machine|laptop|team))|that|these|those|it|its|them|him|"
    r"you|your|yours|u|here|there|what|how|when|where|why|I|we|he|she|they|such|something|anything|"
    r"everything|nothing|stuff|things?|both|either|same|ones|(?:the|an?|other|first|second|last)"
    r" (?:\w+ )?one|wrong|above|below|latter|former|itself|everywhere|too (?:much|many))\b|"
    r"\b(?:her|me|us)$|[?…]|-$",
    re.I,
)
_DANGLING = word_set(
    "a an the and or to of in on at for with my our is are very so too not by from as"
)
TRAITS = PEOPLES | word_set("""
    vegan vegetarian pescatarian veggie teetotal sober diabetic prediabetic asthmatic coeliac celiac
    epileptic autistic dyslexic bipolar anaemic anemic deaf blind colourblind colorblind disabled
    pregnant married engaged single divorced widowed separated retired unemployed self-employed
    freelance left-handed right-handed bilingual gay lesbian bisexual trans non-binary nonbinary
    queer atheist introverted gluten-free dairy-free kosher halal remote short-sighted nearsighted
    neurodivergent immunocompromised adopted
""")
_TRAIT_PHRASE = re.compile(
    r"(?:(?:allergic|intolerant|sensitive|married|engaged) to|(?:afraid|terrified|scared) of|"
    r"(?:fluent|based) in|in charge of|responsible for|(?:head|director|vp) of|passionate about|"
    r"(?:originally )?from(?! the)|diagnosed with) \S|\w+ intolerant|(?:colou?r.?blind|"
    r"hard of hearing|"
    r"(?:left|right) handed|(?:gluten|dairy) free|self employed|type [12]|\w+ (?:weeks|"
    r"months) pregnant|"
    r"in (?:\w+ grade|year \d+|grade \d|kindergarten|a wheelchair|a care home|remission|recovery)|"
    r"at (?:uni|university|college))\b|\d[\d.'\" ]*(?:cm|m|ft|foot|kg|lbs)\b|\d'\d",
    re.I,
)
_CALLINGS = (frozenset(ROLES) - {"baby", "kid", "child", "contact"}) | word_set("""
    nurse chef cook pilot student dev architect analyst consultant judge medic paramedic academic
    grad graduate undergrad postdoc veteran freelancer fan nerd geek owl vegan vegetarian diabetic
    citizen resident native introvert extrovert newbie novice athlete scientist executive exec
    agent attendant sysadmin admin pm sre vp cio head chair secretary clerk barista priest guard
    servant representative rep apprentice expat immigrant widow technician carer volunteer
""")
_NO_CALLINGS = word_set("""
    loser disaster monster mess liar sucker believer dreamer goner winner failure bother stranger
    horror error terror lifesaver matter number answer order other bummer killer keeper reminder
    wonder never better rather over under after fighter joker procrastinator overthinker changer
    list twist corner letter paper water power danger nightmare blocker
""")
_ENDS_NOUN = word_set("at in for with of on from and who by to since now as called named")
_AILING = word_set("""
    cold flu headache fever hangover cough bug sore appointment checkup check-up ache pain rash
    nausea covid virus infection question sick ill test doctor dentist operation surgery
""")
BELONGINGS = PETS | word_set("""
    car van truck bike bicycle motorbike motorcycle scooter boat house flat apartment condo cabin
    garden allotment farm laptop desktop pc mac macbook iphone ipad phone tablet server nas router
    printer camera piano guitar telescope mortgage pension loan degree phd masters master's mba
    diploma licence license subscription membership business company startup shop studio podcast
    blog homelab pool dishwasher ev chickens bees fish snake turtle turtles pet pets monitors visa
""")
_DEGREE = re.compile(
    r"^(?:(?:not|no longer|severely|very|fully|mostly|happily|half|deathly|mildly|highly) )+"
)
AGE = re.compile(r"(?:\d{1,2}|[a-z]+(?= years))(?: (?:years?|yrs?|months?) old| ?y/?o)?$", re.I)

COMMON_NAMES = word_set("""
    john james david michael paul peter tom sam ben dan joe jack max alex chris mike matt nick tim
    adam andrew anna anne amy emma mary maria sarah sara kate jane laura lisa lucy luke harry henry
    george daniel robert richard thomas william charlie steve simon ryan jim bob lee kim leo eric
    kevin brian jason josh jake emily rachel alice helen julia claire sophie hannah olivia oliver
    ian alan martin patrick dave tony andy carlos jose
    maya noah liam mia zoe eva ella lily oscar luna bella
""")
_WORD_ENDINGS = ("ing", "ed", "ful", "ous", "ive", "less", "able", "ible", "ish", "ic", "y", "est")
_RARE = 2e-6
"""Used less often than this, and with none of those endings, a word is taken for a name."""


def stands_alone(phrase: str) -> bool:
    """Is it complete, short, tied to no passing moment and free of words that point elsewhere?"""
    tokens = phrase.split()
    if not tokens or len(tokens) > 24 or tokens[-1].lower() in _DANGLING - {tokens[-1].swapcase()}:
        return False
    plain = re.sub(r"\b(?:IT|US)\b|\b(?:s?he|they)/\w+", "", phrase)
    return not PASSING.search(plain) and not _POINTING.search(plain)


def head_of(phrase: str) -> str:
    """The noun that a phrase is about: "nurse" in "a senior nurse at St Luke's"."""
    head = ""
    for token in phrase.lower().split():
        if head and token in _ENDS_NOUN:
            break
        head = token
        if token.endswith(","):
            break
    return head.strip(',"')


def is_identity(phrase: str) -> bool:
    """Does "is PHRASE" say who a person is, and not how they are just now?"""
    phrase = _DEGREE.sub("", phrase)
    if re.match(r"(?:married to )?my (?!wife|husband)", phrase):
        return False
    head = head_of(phrase)
    first = phrase.partition(" ")[0].lower()
    if _TRAIT_PHRASE.match(phrase) or (head in TRAITS and len(phrase.split()) == 1):
        return True
    if first.rstrip(",") in TRAITS and head == first.rstrip(","):
        return not re.match(r"\w+ (?:to|in|at|on|from)\b", phrase)
    if re.match(
        r"an? (?:bit|little|lot|tad|total|complete|real|terrible|bad|good|great)\b", phrase
    ):
        return False
    if first not in ("a", "an", "the") and (first in PREPOSITIONS or head not in _CALLINGS):
        return False
    if re.fullmatch(r"(?:an? )?(?:(?:big|huge|massive) )?fan|friends with .*", phrase):
        return False
    if head == "person":
        return bool(re.search(r"\b(?:morning|night|cat|dog|tea|coffee) person", phrase))
    is_calling = len(head) > 4 and head.endswith(("er", "or", "ist", "ian")) and " " in phrase
    return head in _CALLINGS or (is_calling and head not in _NO_CALLINGS)


def is_condition(phrase: str) -> bool:
    """A lasting matter of health, such as "asthma" and unlike "a headache"."""
    tokens = set(phrase.lower().split())
    if tokens & {"chronic", "recurring", "allergy"}:
        return True
    return category_of(f"has {phrase}") == "health" and not tokens & _AILING


def is_possession(phrase: str) -> bool:
    """Does "has PHRASE" tell of family, health, belongings or experience?"""
    head = head_of(phrase)
    if re.match(
        r"(?:to|been|had|with|from|no idea|friends|family|a (?:question|problem|feeling|lot|"
        r"few))\b",
        phrase,
    ):
        return False
    if re.match(r"(?:\S+ ){1,2}years?'? (?:of |experience)", phrase) or is_condition(phrase):
        return True
    tokens = phrase.split()
    is_model = len(tokens) > 1 and tokens[0] in ("a", "an") and is_name(tokens[1])
    is_model = is_model and not (len(tokens) == 2 and tokens[1].isupper())
    return (
        head in ROLES
        or head in BELONGINGS
        or head in ("boys", "girls", "boy", "girl")
        or bool(re.match(r"an? \w+[ -](?:year|month)[ -]old\b", phrase))
        or (is_model and (is_name(tokens[-1]) or tokens[-1][0].isdigit()))
    )


def is_specific(phrase: str) -> bool:
    """Does it hold a name, a figure, a path, an address or a day?"""
    return bool(re.search(rf"\d|\w[/@.]\w|[`\"#]|\b(?:{_DAY})", phrase, re.I)) or any(
        map(is_name, phrase.split())
    )


def as_name(phrase: str, *, expected: bool = False) -> str | None:
    """The phrase with capitals, if it is a name or a list of names.

    `expected`: it follows "called" or "name is", so any short run of words will do.
    """
    named = []
    for part in re.split(r"(, and |, | and )", phrase.strip('"')):
        if part.strip(", ") in ("", "and"):
            named.append(part)
            continue
        tokens = part.split()
        if len(tokens) > 4 or tokens[0].lower() in PREPOSITIONS | {"a", "an", "the", "not", "so"}:
            return None
        if is_name(tokens[0]) and is_name(tokens[-1]) and not part.isupper():
            named.append(" ".join(map(_capital, tokens)) if tokens[0].islower() else part)
        elif len(tokens) <= 3 and (
            expected or tokens[0].lower().rstrip(".") in TITLES or _reads_as_name(tokens)
        ):
            named.append(" ".join(map(_capital, tokens)))
        else:
            return None
    return "".join(named) or None


def is_given_name(tokens: list[str]) -> bool:
    """Is "I am ..." an introduction? A capital alone does not tell: "I am Sorry"."""
    first = tokens[0].lower()
    if len(tokens) > 2 or not all(token.isalpha() and is_name(token) for token in tokens):
        return False
    return first in COMMON_NAMES or frequency(first) < _RARE * 5


def _capital(word: str) -> str:
    return word[0].upper() + word[1:]


def _reads_as_name(tokens: list[str]) -> bool:
    first = tokens[0]
    if len(tokens) > 2 or not all(token.isalpha() and token.islower() for token in tokens):
        return False
    if first not in COMMON_NAMES and (first in TRAITS or first.endswith(_WORD_ENDINGS)):
        return False
    return all(token in COMMON_NAMES or frequency(token) < _RARE for token in tokens)
