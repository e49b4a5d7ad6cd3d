"""Words for people, times and names that more than one set of rules needs."""

from functools import cache


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def frequency(word: str) -> float:
    """The share of English text that is this lower-case word. 0 below one in a million."""
    return frequencies("en").get(word, 0.0)


@cache
def frequencies(language: str) -> dict[str, float]:
    from wordfreq import get_frequency_dict

    return get_frequency_dict(language, "small")


def _by_word(table: dict[str, str]) -> dict[str, str]:
    return {word: key for key, others in table.items() for word in (key, *others.split())}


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
    for word in words("""
        stepmother stepmum stepmom stepfather stepdad stepson stepdaughter stepsister stepbrother
        half-sister half-brother godmother godfather godson goddaughter ex ex-wife ex-husband
        mother-in-law father-in-law sister-in-law brother-in-law son-in-law daughter-in-law
    """)
}
"""Each kinship word, with the name of its relation."""

CLINICIANS = words("""
    doctor gp dentist therapist physio physiotherapist psychiatrist psychologist counsellor
    counselor cardiologist dermatologist oncologist neurologist gynaecologist gynecologist
    paediatrician pediatrician orthodontist optician optometrist midwife surgeon pharmacist
    chiropractor osteopath dietitian endocrinologist physician
""")
SOLE_ROLES = CLINICIANS | words("""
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
    | {role: role for role in words("teacher tutor coach mentor client tenant intern contact")}
)
PETS = words("dog cat puppy kitten rabbit hamster parrot horse tortoise dogs cats")
TITLES = words("dr doctor mr mrs ms miss mx prof professor")
NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
PEOPLES = words("""
    english french german spanish portuguese italian dutch swedish norwegian danish finnish polish
    czech greek turkish russian ukrainian arabic hebrew hindi urdu bengali tamil chinese mandarin
    cantonese japanese korean thai vietnamese indonesian swahili irish scottish welsh british
    american canadian mexican brazilian australian indian swiss austrian belgian hungarian romanian
    nigerian kenyan egyptian iranian persian farsi filipino tagalog catalan african asian european
    argentinian colombian pakistani catholic protestant muslim jewish hindu buddhist sikh
""")
"""Capitalised, but no one's name: languages, nationalities and faiths."""

REGIONS = words("""
    africa america asia europe scandinavia argentina australia austria bangladesh belgium brazil
    britain bulgaria canada chile china colombia croatia czechia denmark egypt england estonia
    ethiopia finland france germany ghana greece holland hungary iceland india indonesia iran
    ireland israel italy japan kenya korea latvia lithuania malaysia mexico morocco netherlands
    nigeria norway pakistan peru philippines poland portugal romania russia scotland serbia
    slovakia slovenia spain sweden switzerland taiwan thailand turkey uae uk ukraine uruguay us usa
    vietnam wales zealand states kingdom
""")
PROVINCES = words("""
    alabama alaska arizona arkansas california carolina colorado connecticut dakota delaware florida
    georgia hawaii idaho illinois indiana iowa kansas kentucky louisiana maine maryland
    massachusetts michigan minnesota mississippi missouri montana nebraska nevada hampshire jersey
    ohio oklahoma oregon pennsylvania tennessee texas utah vermont virginia wisconsin wyoming
    ontario quebec alberta bavaria catalonia tuscany yorkshire cornwall devon kent queensland
""")
PREPOSITIONS = words("""
    in on at to from for with without by of about over under into near behind before after during
    until since between through via per than as off out up down around next above below inside
""")
