"""Closed classes of English words. Other languages are searched without such help."""

import re

FUNCTION_WORDS = frozenset(
    """a an the this that these those some any each every all both either neither no none other
    another such same own i me my mine myself we us our ours ourselves you your yours yourself
    he him his himself she her hers herself it its itself they them their theirs themselves one
    who whom whose what which when where why how whether am is are was were be been being do does
    did done doing have has had having can could may might must shall should will would not dont
    doesnt didnt isnt arent wasnt werent cant couldnt wont wouldnt shouldnt hasnt havent im ive
    and or but nor so yet if then than because while although though as of at by for with without
    about against between among into onto through during before after above below to from up down
    in out on off over under again there here very too also just only even still ever never now
    more most much many few less something anything nothing everything someone anyone somebody
    anybody get got gets getting let whats hows wheres since until per via""".split()
)

# What keeps a conversation going without giving it a subject.
CONVERSATION_WORDS = frozenset(
    """hi hey hello hiya howdy yo bye goodbye goodnight cheers thanks thank thx ty please pls sorry
    oops welcome ok okay k yes yeah yep yup sure no nope nah maybe hmm hm um uh ah oh aha wow lol
    haha hehe good great nice fine cool awesome amazing perfect excellent wonderful lovely right
    wrong correct exactly indeed agreed alright well really actually totally absolutely definitely
    sounds sound seems looks makes sense morning afternoon evening night later soon see go going
    ahead try wait hold stop continue proceed think guess mean know tell say said remind remember
    recall show give need want like mind way thing things stuff lot bit kind sort mention
    mentioned happen happened""".split()
)

# Lower-case, these are everyday words; only a capital makes them a name.
NAMES_OR_WORDS = frozenset(
    """will may mark bill art grace hope joy rose pat sue rob jack frank chase dawn faith june
    april august summer ray drew grant rich guy nick penny lily ivy amber autumn sky wade
    cliff hunter chip bob don max miles""".split()
)

# `Fixed: the pump` is no speech by someone called Fixed.
LABELS = frozenset(
    """note notes todo done fixed fix update updated issue problem error warning cause solution
    result decision idea question answer reminder summary status goal action next meeting call
    event task bug correction preference workflow re ps fyi nb important tip example link source
    breakfast lunch dinner weather mood""".split()
)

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

TELLS_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|lately|weekend|(?:19|20)\d\d"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:last|next|this) (?:night|week|month|year"
    r"|summer|winter|spring|fall|autumn|morning|mon|tues?|wed|thurs?|fri|sat|sun)"
    r"|(?:days|weeks|months|years)|january|february|april|june|july|august|september|october"
    r"|november|december)\b",
    re.I,
)
ASKS_TIME = re.compile(
    r"^\W*when\b|\bwhen (?:did|was|is|will|does|do|are|were)\b|\bhow long\b"
    r"|\b(?:what|which) (?:day|date|week|month|year|time)\b"
    r"|\bhow many (?:days|weeks|months|years)\b",
    re.I,
)
ASKS_NAME = re.compile(r"\b(?:where|who|which|names?|called)\b", re.I)
ASKS_NUMBER = re.compile(r"\bhow (?:many|much|long|old|often)\b", re.I)
# A capital in the middle of a sentence, or a title in quotes.
TELLS_NAME = re.compile(r'[a-z,] [A-Z][a-z]|["“]')
TELLS_NUMBER = re.compile(
    r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|few|couple)\b", re.I
)
ASKS_THE_PAST = re.compile(
    r"\b(?:did|was|were|had|used to|before|first|originally|previous(?:ly)?|former(?:ly)?|old)\b",
    re.I,
)
TELLS_CHANGE = re.compile(
    r"\b(?:now|new|instead|no longer|any ?more|as of|from (?:today|this|next)|went (?:up|down)"
    r"|(?:mov|chang|switch|replac|renam|updat|correct|reschedul|postpon|delay|cancell?|migrat"
    r"|rais|increas|lower|reduc|dropp|upgrad|stopp)ed)\b|->|→",
    re.I,
)
# What holds for good and bears on plans: a liking, a limit, a rule.
TELLS_HABIT = re.compile(
    r"\b(?:always|never|only|cannot|can['’]t|must|avoids?|prefers?|(?:dis)?likes?|loves?|hates?"
    r"|favou?rite|afraid|scared|allerg\w+|intoleran\w+|does(?: not|n['’]t)|do(?: not|n['’]t))\b",
    re.I,
)
TELLS_PLAN = re.compile(
    r"^\W*(?:(?:i|we)(?:['’]m|['’]re| am| are) )?(?!\w*thing\b)\w{2,}ing\b"
    r"|\b(?:i|we)(?:['’]ll| will| might| should| (?:want|need|plan|have) to)\b|\blet['’]s\b",
    re.I,
)
FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our)\b", re.I)
WANTS_TO_KNOW = re.compile(
    r"\b(?:wh(?:at|o|ere|en|ich|y)s?|how|remind|remember|recall|about|find|look up|check)\b"
    r"|(?:^|[,.!] )\W*(?:did|do|does|is|are|was|were|has|have|had|am|any)\b(?! (?:you|it|that)\b)"
    r"|\b(?:can|should|will) (?:i|we)\b|[？吗哪什]",
    re.I,
)
