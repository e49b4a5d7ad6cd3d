"""The category of a fact. The personal ones decide what is encrypted, so doubt favours them."""

import re
import unicodedata

from vaultsync.language.english import CLINICIANS, KIN, possible_singulars, word_set

CATEGORIES = (
    "family",
    "health",
    "money",
    "address",
    "preference",
    "project",
    "work",
    "environment",
    "general",
)
PERSONAL = CATEGORIES[:4]

# Patterns stay strings until they are used: the git hook imports this module.
_WORD = r"[^\W\d_]++"

# The words below are singular, and the patterns read lower-case text.
_HEALTH = CLINICIANS | word_set("""
    health medical medically medicine medication med meds pill prescription prescribed dose dosage
    pharmacy hospital hospitalised hospitalized clinic surgery therapy counselling counseling rehab
    diagnosis diagnosed symptom illness ill sick sickness disease disorder syndrome chronic injury
    injured allergy allergic allergies intolerant intolerance anaphylactic epipen inhaler asthma
    asthmatic diabetes diabetic prediabetic insulin cancer tumour tumor chemo chemotherapy remission
    biopsy epilepsy epileptic seizure migraine headache depression depressed anxiety bipolar adhd
    autism autistic ocd ptsd dyslexia dyslexic dyspraxia schizophrenia dementia alzheimer parkinson
    coeliac celiac crohn ibs gerd reflux ulcer eczema acne rosacea lupus gout hernia sciatica apnea
    apnoea hiv hpv herpes covid flu pneumonia infection virus hypertension cholesterol thyroid
    hypothyroidism hyperthyroidism hashimoto cardiac pacemaker stent stroke arrhythmia afib copd
    pcos pregnant pregnancy miscarriage ivf fertility infertility menopause contraception iud hrt
    testosterone estrogen oestrogen vaccine vaccinated vaccination antibiotic antidepressant
    antihistamine painkiller steroid ssri statin aspirin ibuprofen paracetamol acetaminophen tylenol
    advil warfarin lithium melatonin adderall ritalin vyvanse concerta prozac zoloft lexapro xanax
    valium ozempic wegovy mounjaro ventolin lipitor wellbutrin bupropion tramadol codeine morphine
    naproxen methotrexate humira eliquis viagra vitamin supplement wheelchair crutches disability
    disabled deaf blind colourblind colorblind tinnitus vertigo glaucoma cataract hayfever sober
    sobriety alcoholic alcoholism addict addiction smoker smoke smoking vape vaping nicotine obese
    obesity overweight bmi weigh anorexia bulimia pain ache backache knee hip spine spinal shoulder
    ankle wrist kidney liver lung bowel bladder prostate stomach tooth teeth dental braces fracture
    fractured sprain sprained concussion transplant dialysis mri ultrasound mammogram checkup nhs
    lactose gluten anaemic anemic suicidal psychiatric burnout cpap glasses acl blood mental
    glucose palsy fever nausea rash immune autoimmune immunocompromised shingles operation
    médico médica medecin médecin arzt ärztin zahnarzt krank allergie alergia alérgico alérgica
""")
_MEDICAL_ENDINGS = tuple(
    """
    itis osis emia algia ectomy otomy oscopy plasty opathy oma phobia somnia plegia iatrist
    pril sartan olol statin formin gliptin glutide gliflozin azole cillin mycin cycline floxacin
    oxetine traline lopram faxine azepam zolam dipine triptan umab imab tinib thyroxine pentin
    gabalin profen codone isone olone terol tamol phenidate fetamine tiapine zapine trigine tidine
    tadine irizine thiazide semide xaban parin lukast clovir asteride tretinoin triptyline
    """.split()
)
_NOT_MEDICAL = word_set(
    "diploma oklahoma academia bohemia osmosis symbiosis metamorphosis nostalgia"
)

_MONEY = word_set("""
    money salary salaries wage income earn earning paycheck paycheque payslip payday pension savings
    mortgage rent loan debt owe owed overdraft overdrawn bankrupt bankruptcy bank banking iban bic
    invest invested investment investing etf isa ira roth dividend brokerage crypto bitcoin ethereum
    btc
    inheritance inherited alimony tax taxes irs hmrc vat accountant insurance insured bonus budget
    finance financial financially afford cost bill invoice pay paid payment repayment deposit cash
    allowance tuition fee dollar euro quid bucks usd eur gbp chf yen rupee peso paypal venmo revolut
    monzo mastercard amex equity rsu stock fund wealth ssn account salário salario gehalt miete
    salaire loyer hipoteca
""")
_ADDRESS = word_set("""
    address addresses postcode postal zipcode apartment apt street avenue boulevard resides
    residence
    hometown neighbourhood neighborhood passport landline whatsapp rua avenida calle strasse straße
    adresse dirección morada wohne wohnt habite
""")
_FAMILY = frozenset(KIN) | word_set("""
    family families relative married marriage marry wedding engaged divorce divorced widow widowed
    widower anniversary birthday bday born dob newborn twin custody adopted stepchild stepkids
    daycare nursery kindergarten nanny babysitter childcare maternity paternity funeral died dating
    gay lesbian bisexual transgender missus teenager filha filho esposa marido mãe hija hijo madre
    padre hermana hermano tochter sohn mutter vater ehefrau schwester bruder fille mère père
""")
_STREET = (
    "st|rd|road|ave|lane|ln|drive|dr|way|close|court|ct|place|pl|square|sq|terrace|crescent|blvd|"
    "gardens|row|hill|grove|mews|highway|hwy|parkway|quay|walk"
)
TECHNICAL = word_set("""
    api app aws backend branch bug build cache ci class cli cluster code commit config container cpu
    cron css daemon dashboard database db deploy deploys deployed deployment disk dns docker
    endpoint git github gitlab gpu host hourly html http index job kernel kubernetes library linux
    log logs module nas network nginx node package pipeline pod port postgres probe process proxy
    python query queue repo repository router runs schema script server servers service sql ssh
    staging test tests thread tree url vm vpn widget component cloudflare ipv lan flag feature prod
""")

_SIGNS = (
    (
        "health",
        _HEALTH,
        r"\b(?:dr\b\.? \w|\d+ ?(?:mg|mcg|iu)\b|hay fever|panic attack|hearing (?:aid|loss)|"
        r"heart (?:attack|condition|rate|murmur|failure|problem)|(?:bad|lower) back|birth control|"
        r"contact lens|type [12]\b|x-ray|check-up|weight (?:is|loss)|in recovery|slipped dis[ck]|"
        r"(?:has|have) (?:ms|add|als|aids)\b|suffers? from|(?:short|near|long|far)-?sighted|"
        r"broke (?:my|his|her|a|an) |back (?:problem|trouble)|"
        r"[a-z]{1,20}(?<!techn)(?<!ge)(?<!bi)ologist)"
        r"|过敏|医生|病",
    ),
    (
        "money",
        _MONEY,
        r"[$€£¥₹₩] ?\d|\d ?[$€£¥₹₩]|\b(?:(?:credit|debit) (?:card|score|limit)|"
        r"card (?:number|end)|"
        r"sort code|routing number|net worth|401 ?\(?k|(?:day|daily|hourly) rate|social security|"
        r"\d+k? (?:pounds|kr|a month|per month|a year|per year|shares)\b|(?:makes?|saved?) \d+k|"
        r"worth \d|(?:a|pay) raise\b|[a-z]{2}\d\d(?: ?\d{4}){3}|\d{4}(?:[ -]\d{4}){3})|工资|银行",
    ),
    (
        "address",
        _ADDRESS,
        r"\b(?:(?:live|lives|living|lived) (?:in|at|on|near|off|by|next|outside|with|alone)\b|"
        r"(?:moved|moving|relocated|relocating) (?:back )?(?:to|into|house)\b(?! \d\d?(?::|"
        r"[ap]m))(?!(?<=\bto) (?:(?:next |this )?(?:mon|tues|wednes|thurs|fri|satur|sun)day|today|"
        r"tonight|tomorrow|next (?:week|month|year))\b)|based in\b|"
        r"(?:home|house|flat|place|cabin|cottage) (?:is )?(?:in|at|on|near)\b|p\.?o\.? box|"
        r"(?:phone|mobile|cell|home|work|my|'s) number|^number is|zip (?:code|is)|"
        r"(?:door|gate|alarm) code|(?:licen[cs]e|number) plate|spare key|"
        r"(?:phone|mobile|cell|tel|number)(?: is|:)? [+(\d][\d ()-]{5}|"
        rf"\d{{1,5}}[a-z]? (?![kmgt]b )(?:[a-z']{{2,20}} ){{1,3}}(?:{_STREET})(?![\w-])|"
        r"on [a-z']{2,20} (?:road|lane|rd|st|ave)\b|[a-z]{3,25}(?:stra(?:ss|ß)e|weg|gasse|platz|"
        r"straat|gatan) \d|(?:rue|via) [a-z' ]{3,30}\d|[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}\b|"
        r"\d{3}\)?[ .-]\d{3}[ .-]\d{4}\b|0\d{2,4} ?\d{3,4} ?\d{3,4}\b)|\+\d[\d ()-]{7}|"
        r"(?<!\bgit)(?<=\w)@[a-z\d-]{1,63}\.[a-z]{2}|住在|地址",
    ),
    (
        "family",
        _FAMILY,
        r"\b(?:in-laws?|passed away|other half|little one|years?[ -]old|separated from)\b"
        r"|女儿|儿子|妻子|丈夫|妈妈|爸爸",
    ),
    (
        "preference",
        word_set("""
            prefer preferred preference favourite favorite fav likes love hate dislike enjoy
            vegetarian vegan pescatarian
        """),
        r"^(?:please )?(?:always|never|don't|do not|avoid|keep|call me|use|reply|answer|wants?)\b|"
        r"\b(?:(?:i|not|n't|longer) like|can't stand|fan of|eats?|drinks?|goes by)\b",
    ),
    (
        "project",
        word_set("""
            project repo repository deploy deployed deployment release branch roadmap milestone
            deadline sprint codebase backend frontend api pipeline staging production prod ci launch
        """),
        r"\b(?:written in|built (?:with|on|in)|works? on|working on|depends on)\b",
    ),
    (
        "work",
        word_set("""
            job employer employed manager boss colleague coworker team office company client career
            standup meeting shift freelance freelancer promoted engineer developer cofounder
        """),
        r"\b(?:works?|working) (?:at|for|as|from|remotely|part|full|hours)|\breports? to\b",
    ),
    (
        "environment",
        word_set("""
            laptop desktop computer pc server nas router printer monitor keyboard phone iphone
            android mac macbook macos windows linux ubuntu debian fedora arch nixos editor vim
            neovim emacs vscode shell zsh bash terminal browser firefox docker kubernetes database
            postgres port ip hostname vpn wifi network backup timezone thinkpad homelab python
            aws azure gcp
        """),
        r"\b(?:time zone|vs code|raspberry pi|\d{1,3}(?:\.\d{1,3}){3})\b",
    ),
)
"""The category, its words and its pattern, in order of precedence."""

_AMBIGUOUS = word_set("""
    parent parents child children sibling siblings sister family partner twin baby address addresses
    account accounts health virus pain blind disabled smoke operation operations budget stock lives
    live moved moving inheritance inherited relative adopted died mental bank tax doctor stroke
    living hip engaged ex infection bill pay
""")
"""Words that the two patterns below may clear. Most texts have none, and skip them."""

_FIGURES_OF_SPEECH = (
    r"\b(?:(?:parent|child|sibling|sister) (?:process|node|element|class|director|folder|task|"
    r"component|commit|compan|project|thread|theme|page|issue|branch|window|table|repo|site)\w*|"
    r"(?:font|product|model|address|cpu)[ -]family|digital twin|baby steps|"
    r"(?:business|channel|design|integration|pairing) partners?|partner (?:api|portal|program)|"
    r"(?:ip|ipv[46]|mac|memory|web|server|bind|listen|network|gateway|base) address(?:es)?|"
    r"address (?:space|bar)|(?:service|admin|root|test|github|gitlab|aws|cloud|system) accounts?|"
    r"account manager|into account|health[ -]?(?:endpoint|probe)s?|pain points?|smoke tests?|"
    r"(?:error|token|time|memory|context|latency|performance) budget|(?:in|out of) stock|hip.hop|"
    r"stock (?:photo|android|firmware|kernel)|relative (?:path|import|link|url|to)|mental model|"
    r"blind spot|(?:power|memory) bank|bank holiday|smoke (?:alarm|detector)|pay attention)"
)
_OWNED = r"(?<!\bmy )(?<!\bour )(?<!\bhis )(?<!\bher )(?<!'s )(?<!annual )(?<!mental )"
_TECHNICAL_SENSES = (
    rf"{_OWNED}\b(?:health(?:[ -]?checks?| status)|(?:cluster|disk|server|service|system) health|"
    r"disabled|operations?|virus scan\w*|inheritance|inherited|adopted|"
    r"(?:process|server|disk|job|pod|node) died|"
    r"(?:config|code|repo|logs?|scripts?|tests?|database|schema|files?|service|app|server|docs)"
    r" (?:lives?|moved) (?:in|at|on|to)\b|lives? (?:in|at) (?=[~/`])|"
    r"(?:is|are|goes|went) live\b|moved to (?=postgres|linux|docker|git|kubernetes|aws|python)|"
    r"address(?= is \d{1,3}\.\d))"
)
"""These are not personal if the text also has a technical word."""


def category_of(text: str) -> str:
    """One of CATEGORIES. Of several that fit, a personal one wins."""
    folded = unicodedata.normalize("NFKC", re.sub(r"\[\[|\]\]|\*\*", "", text)).replace("’", "'")
    folded = " ".join(folded.lower().split())
    words = set(re.findall(_WORD, folded))
    if words & _AMBIGUOUS:
        folded = re.sub(_FIGURES_OF_SPEECH, " ", folded)
        if words & TECHNICAL:
            folded = re.sub(_TECHNICAL_SENSES, " ", folded)
        words = set(re.findall(_WORD, folded))
    words |= {singular for word in words for singular in possible_singulars(word)}
    if any(len(word) > 6 and word.endswith(_MEDICAL_ENDINGS) for word in words - _NOT_MEDICAL):
        return "health"
    for category, vocabulary, pattern in _SIGNS:
        if words & vocabulary or re.search(pattern, folded):
            return category
    return "general"


def personal_topic(text: str) -> str | None:
    """The text's category, if that is a personal one."""
    return category if (category := category_of(text)) in PERSONAL else None
