import pytest

NOTES = {
    "People/Maya Chen.md": "---\naliases: [Maya]\n---\n- Leads the platform team\n",
    "People/Tom.md": "- Fixes boilers\n",
    "Daily/2031-03-01.md": "- [[Maya Chen]] lives in Utrecht\n",
    "Daily/2031-03-02.md": "- [[Tom]] lives in Leeds\n",
    "Daily/2031-03-03.md": "- The dishwasher was repaired by Okafor\n",
    "Daily/2031-03-04.md": "- The dishwasher warranty ends in June\n",
    "Daily/2031-03-05.md": "- The bicycle warranty ends in August\n",
}


@pytest.fixture
def vault(starter_vault):
    return starter_vault("2031-03-20T10:00", "model: none\n")


@pytest.fixture
def with_notes(vault, save):
    save(vault.root, NOTES)
    return vault
