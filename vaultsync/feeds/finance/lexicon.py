"""The words that move a headline's score. Each is listed once, and matched in its usual forms."""

import re


def _forms(words: str) -> re.Pattern[str]:
    """`_` joins a phrase, whose first word is the one that bends."""
    options = []
    for phrase in sorted(words.split(), key=len, reverse=True):
        first, *rest = phrase.split("_")
        if first.endswith("e"):
            first = f"{first[:-1]}(?:e|es|ed|ing)"
        elif first.endswith("y"):
            first = f"{first[:-1]}(?:y|ys|yed|ying|ies|ied)"
        else:
            first = f"{first}(?:s|es|{first[-1]}?(?:ed|ing|er|est))?"
        options.append(" ".join([first, *rest]))
    return re.compile(rf"\b(?:{'|'.join(options)})\b")


# Good or bad by themselves.
GOOD = _forms("""
    beat outperform exceed surpass upgrade approve approval win won award bullish bull_market
    buyback repurchase breakthrough profitable profitability turnaround upbeat optimism optimistic
    success successful succeed cheer boom robust solid stellar blowout thrive undervalued upside
    record_high all_time_high week_high new_high record_revenue record_profit record_sales
    record_earnings record_quarter better_than above_estimates above_expectations above_forecasts
    top_estimates top_forecasts top_expectations top_views crush_estimates swing_to_a_profit
    swing_to_profit return_to_profit buy_rating overweight tailwind momentum green_light
    meet_its_primary meet_primary met_its_primary met_primary confident impress
""")
BAD = _forms("""
    miss underperform downgrade bearish bear_market disappoint disappointment warn warning fail
    failure lose lost bankrupt insolvent insolvency chapter_11 fraud scandal breach hack outage
    defect fined penalty sue accuse indict subpoena resign oust suspend halt delay postpone reject
    refuse ban struggle trouble crisis woe gloomy grim dismal poor sluggish overvalued downside
    writedown write_down impairment dilution delist layoff job_cuts lay_off shortfall shortage
    sell_off selloff rout turmoil worse_than worst below_estimates below_expectations
    below_forecasts fall_short fell_short record_low all_time_low week_low new_low sell_rating
    underweight headwind short_seller run_out_of going_concern bad hurt threaten unprofitable
    recall default strike price_war setback violation
""")
# Directions, which take their sense from what moves.
UP = _forms("""
    rise rose risen gain jump surge soar climb rally rebound recover recovery spike skyrocket leap
    pop raise lift hike boost increase grow grew grown growth expand widen double triple accelerate
    improve advance mount deepen higher strong strengthen strength trade_up move_up edge_up
""")
DOWN = _forms("""
    fall fell fallen drop slide slid slip sink sank sunk plunge plummet tumble slump crash dive dip
    tank decline retreat cut slash trim lower reduce shrink shrank narrow slow ease cool fade
    fizzle stall weak weaken weakness soften collapse trade_down move_down edge_down
""")
# More of these is bad, and less is good. The first kind is also bad when nothing moves it.
ILLS = _forms("""
    loss fear worry concern risk doubt uncertainty recession slowdown downturn bankruptcy lawsuit
    probe investigation litigation antitrust threat
""")
BURDENS = _forms("""
    cost expense debt inflation unemployment jobless deficit tariff tax interest_rate rate
    competition churn volatility delinquency
""")
# More of these is good. They say nothing by themselves.
GOODS = _forms("""
    share stock revenue sale profit earning margin dividend guidance outlook forecast target demand
    order subscriber delivery cash_flow index market
""")
NEGATIONS = re.compile(
    r"\b(?:not only|(?P<not>no longer|not|no|never|without|cannot|\w+n't|unlikely to|unable to"
    r"|fail(?:s|ed|ing|ure)? to|refus(?:es|ed|ing|e) to|struggl(?:es|ed|ing|e) to"
    r"|avoid\w*|avert\w*|escap\w+|dismiss\w*|rul(?:es|ed|e) out|clear(?:s|ed) of|den(?:y|ies|ied)"
    r"|end(?:s|ed)|settl(?:es|ed)|shrug\w* off))\b"
)
