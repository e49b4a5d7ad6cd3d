"""Lists of English words: grammar words, verbs and their forms, and words for people and places."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _by_word(table: dict[str, str]) -> dict[str, str]:
    """Maps each key, and each word that is listed under it, to that key."""
    return {word: key for key, others in table.items() for word in (key, *others.split())}


FUNCTION_WORDS = word_set("""
    a an the this that these those some any each every all both either neither no none other
    another such same own i me my mine myself we us our ours ourselves you your yours yourself
    he him his himself she her hers herself it its itself they them their theirs themselves one
    who whom whose what which when where why how whether am is are was were be been being do does
    did done doing have has had having can could may might must shall should will would not dont
    doesnt didnt isnt arent wasnt werent cant couldnt wont wouldnt shouldnt hasnt havent im ive
    and or but nor so yet if then than because while although though as of at by for with without
    about against between among into onto through during before after above below to from up down
    in out on off over under again there here very too also just only even still ever never now
    more most much many few less something anything nothing everything someone anyone somebody
    anybody get got gets getting let whats hows wheres since until per via
""")
PREPOSITIONS = word_set("""
    in on at to from for with without by of about over under into near behind before after during
    until since between through via per than as off out up down around next above below inside
""")
NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()

# These keep a conversation going without giving it a subject.
CONVERSATION_WORDS = word_set("""
    hi hey hello hiya howdy yo bye goodbye goodnight cheers thanks thank thx ty please pls sorry
    oops welcome ok okay k yes yeah yep yup sure no nope nah maybe hmm hm um uh ah oh aha wow lol
    haha hehe good great nice fine cool awesome amazing perfect excellent wonderful lovely right
    wrong correct exactly indeed agreed alright well really actually totally absolutely definitely
    sounds sound seems looks makes sense morning afternoon evening night later soon see go going
    ahead try wait hold stop continue proceed think guess mean know tell say said remind remember
    recall show give need want like mind way thing things stuff lot bit kind sort mention
    mentioned happen happened
""")

# Lower-case, these are everyday words; only a capital makes them a name.
NAMES_OR_WORDS = word_set("""
    will may mark bill art grace hope joy rose pat sue rob jack frank chase dawn faith june
    april august summer ray drew grant rich guy nick penny lily ivy amber autumn sky wade
    cliff hunter chip bob don max miles
""")

# `Fixed: the pump` is no speech by someone called Fixed.
LABELS = word_set("""
    note notes todo done fixed fix update updated issue problem error warning cause solution
    result decision idea question answer reminder summary status goal action next meeting call
    event task bug correction preference workflow re ps fyi nb important tip example link source
    breakfast lunch dinner weather mood
""")


KIN = _by_word(
    {
        "mother": "mum mom mummy mommy mam mama",
        "father": "dad daddy papa",
        "parent": "parents",
        "daughter": "daughters",
        "son": "sons",
        "child": "children kid kids baby toddler twins eldest youngest",
        "sister": "sisters sis",
        "brother": "brothers",
        "sibling": "siblings",
        "wife": "",
        "husband": "hubby",
        "spouse": "",
        "partner": "girlfriend boyfriend gf bf fiance fiancee fiancé fiancée",
        "grandparent": "grandparents grandmother grandfather grandma grandpa granny gran nan nana "
        "grandad granddad",
        "grandchild": "grandchildren grandkids grandson granddaughter grandsons granddaughters",
        "cousin": "cousins",
        "aunt": "auntie aunts",
        "uncle": "uncles",
        "niece": "nieces",
        "nephew": "nephews",
    }
) | {
    word: word
    for word in word_set("""
        stepmother stepmum stepmom stepfather stepdad stepson stepdaughter stepsister stepbrother
        half-sister half-brother godmother godfather godson goddaughter ex ex-wife ex-husband
        mother-in-law father-in-law sister-in-law brother-in-law son-in-law daughter-in-law
    """)
}
"""Each kinship word, with the name of its relation."""

CLINICIANS = word_set("""
    doctor gp dentist therapist physio physiotherapist psychiatrist psychologist counsellor
    counselor cardiologist dermatologist oncologist neurologist gynaecologist gynecologist
    paediatrician pediatrician orthodontist optician optometrist midwife surgeon pharmacist
    chiropractor osteopath dietitian endocrinologist physician
""")
SOLE_ROLES = CLINICIANS | word_set("""
    mother father wife husband spouse partner manager supervisor landlord landlady accountant
    lawyer solicitor attorney vet barber hairdresser mechanic plumber electrician cleaner nanny
    babysitter trainer assistant advisor adviser gardener lead owner maintainer ceo cto cfo
""")
"""Roles that one person holds at a time, so that a new name replaces the old."""

ROLES = (
    KIN
    | {role: role for role in SOLE_ROLES}
    | _by_word(
        {
            "manager": "boss",
            "colleague": "colleagues coworker coworkers co-worker teammate",
            "friend": "friends bestie",
            "neighbour": "neighbours neighbor neighbors",
            "flatmate": "flatmates roommate roommates housemate housemates",
            "cofounder": "co-founder",
        }
    )
    | {role: role for role in word_set("teacher tutor coach mentor client tenant intern contact")}
)
PETS = word_set("dog cat puppy kitten rabbit hamster parrot horse tortoise dogs cats")
TITLES = word_set("dr doctor mr mrs ms miss mx prof professor")
PEOPLES = word_set("""
    english french german spanish portuguese italian dutch swedish norwegian danish finnish polish
    czech greek turkish russian ukrainian arabic hebrew hindi urdu bengali tamil chinese mandarin
    cantonese japanese korean thai vietnamese indonesian swahili irish scottish welsh british
    american canadian mexican brazilian australian indian swiss austrian belgian hungarian romanian
    nigerian kenyan egyptian iranian persian farsi filipino tagalog catalan african asian european
    argentinian colombian pakistani catholic protestant muslim jewish hindu buddhist sikh
""")
"""These are capitalised, but are no one's name: languages, nationalities and faiths."""

REGIONS = word_set("""
    africa america asia europe scandinavia argentina australia austria bangladesh belgium brazil
    britain bulgaria canada chile china colombia croatia czechia denmark egypt england estonia
    ethiopia finland france germany ghana greece holland hungary iceland india indonesia iran
    ireland israel italy japan kenya korea latvia lithuania malaysia mexico morocco netherlands
    nigeria norway pakistan peru philippines poland portugal romania russia scotland serbia
    slovakia slovenia spain sweden switzerland taiwan thailand turkey uae uk ukraine uruguay us usa
    vietnam wales zealand states kingdom
""")
PROVINCES = word_set("""
    alabama alaska arizona arkansas california carolina colorado connecticut dakota delaware florida
    georgia hawaii idaho illinois indiana iowa kansas kentucky louisiana maine maryland
    massachusetts michigan minnesota mississippi missouri montana nebraska nevada hampshire jersey
    ohio oklahoma oregon pennsylvania tennessee texas utah vermont virginia wisconsin wyoming
    ontario quebec alberta bavaria catalonia tuscany yorkshire cornwall devon kent queensland
""")


TASTES = word_set("like love hate dislike enjoy prefer adore detest")
HABITS = TASTES | word_set("""
    live work use own drive ride speak play teach study eat drink smoke vape take wear run manage
    maintain lead coach volunteer commute cycle bank earn pay owe rent keep collect practise
    practice attend report specialise specialize host deploy store track code program support
    follow weigh suffer belong subscribe grow brew sing train swim climb meditate sleep wake go
    share tutor mentor freelance celebrate identify charge make sell paint knit bake cook
""")
"""In the simple present, these say how someone lives."""

WORKINGS = word_set("""
    use run deploy depend listen live store log serve ship require target sync back connect talk
    host handle own expire renew cost open close start end sit point publish meet happen support
    build send write launch release
""")
"""In the simple present, these say how a thing is set up."""

ORDERS = word_set("""
    use give show tell write draft make find send reply answer respond ask add put keep include
    call schedule book suggest recommend explain list check run push commit merge deploy delete
    remind format mention assume address refer speak talk start end sign cite convert round spell
    avoid skip apologise apologize say offer share confirm create edit change touch save store log
    translate summarise summarize sort order buy install test lint be default treat prefer stick
    wrap indent quote link copy cc email text message ping notify wake interrupt repeat bring open
    help get look search plan fix set try let ignore leave provide rebase squash force-push print
    bother sugarcoat guess read pick choose compare calculate generate update remove lecture
""")
"""Verbs that open a request."""

AUXILIARIES = word_set("""
    am is are was were has have had do does did can could will would should might may must isn't
    aren't wasn't weren't hasn't haven't don't doesn't didn't can't cannot won't
""")
_IRREGULAR = """become became,begin began begun,bring brought,build built,buy bought,catch caught,
    choose chose chosen,come came,draw drawn,drink drank drunk,drive drove driven,eat ate eaten,
    fall fell fallen,feed fed,feel felt,fight fought,find found,fly flew flown,forget forgot
    forgotten,freeze froze frozen,give gave given,go went gone goes,grow grew grown,hear heard,
    hide hid hidden,hold held,keep kept,know knew known,lead led,leave left,lend lent,lose lost,
    make made,mean meant,meet met,pay paid,ride rode ridden,run ran,say said,see saw seen,sell
    sold,send sent,shoot shot,sing sang sung,sit sat,sleep slept,speak spoke spoken,spend spent,
    stand stood,steal stole stolen,swim swam,take took taken,teach taught,tell told,think thought,
    throw threw thrown,wake woke,wear wore worn,win won,write wrote written,break broke broken,
    get got gotten,child children,person people,man men,woman women,foot feet,tooth teeth,mouse
    mice,wife wives,knife knives"""
BASE_FORMS = {form: forms[0] for forms in map(str.split, _IRREGULAR.split(",")) for form in forms}
"""The base of each irregular verb or plural, by any of its forms."""

_THIRD_PERSONS = {
    "do": "does",
    "am": "is",
    "are": "is",
    "have": "has",
    "don't": "doesn't",
    "were": "was",
}


def third_person(verb: str) -> str:
    if verb in _THIRD_PERSONS or verb in AUXILIARIES:
        return _THIRD_PERSONS.get(verb, verb)
    if verb.endswith(("s", "sh", "ch", "x", "o")):
        return f"{verb}es"
    return f"{verb[:-1]}ies" if verb[-1] == "y" and verb[-2:-1] not in "aeou" else f"{verb}s"


def possible_singulars(word: str) -> list[str]:
    """What a lower-case word may be the plural of, for a vocabulary to choose from."""
    if len(word) <= 3 or not word.endswith("s") or word.endswith("ss"):
        return []
    if word.endswith("ies"):
        return [word[:-1], f"{word[:-3]}y"]
    return [word[:-1], word[:-2]] if word.endswith(("sses", "shes", "ches", "xes")) else [word[:-1]]


_KNOWN = HABITS | WORKINGS | ORDERS | word_set("turn need do have")
_BASES = {
    form: verb
    for verb in sorted(_KNOWN, key=len)
    for form in (verb, third_person(verb), f"{verb.removesuffix('e')}ing", f"{verb}{verb[-1]}ing")
}


def base_of(word: str) -> str:
    """Returns "run" for "runs" and "running", and nothing for a word that is no known verb."""
    return _BASES.get(word.lower(), "")


def is_finite(word: str) -> bool:
    """Can it be the verb of a clause, as "runs" can and "running" cannot?"""
    word = word.lower()
    return word in AUXILIARIES or (word in _BASES and (word in _KNOWN or word.endswith("s")))
