import pytest

from vaultsync.feeds.finance.mood import mood_of


@pytest.mark.parametrize(
    ("headline", "mood"),
    [
        ("Acme beats estimates", "bullish"),
        ("Acme does not beat estimates", "bearish"),
        ("Acme didn’t miss estimates", "bullish"),
        ("Acme fails to win approval", "bearish"),
        ("Acme avoids bankruptcy", "bullish"),
        ("Acme not only beats estimates", "bullish"),
        ("Acme's profit falls", "bearish"),
        ("Acme's costs fall", "bullish"),
        ("Acme's loss widens", "bearish"),
        ("Acme narrows its loss", "bullish"),
        ("Acme beats estimates but cuts guidance", "bearish"),
        ("Acme shares rise despite lawsuit", "bullish"),
        ("ACME DOWN 12%", "bearish"),
        ("Will Acme soar?", "neutral"),
        ("Acme to hold its annual meeting in May", "neutral"),
        ("株価が上昇", "neutral"),
        ("", "neutral"),
    ],
)
def test_mood(headline, mood):
    assert mood_of(headline) == mood
