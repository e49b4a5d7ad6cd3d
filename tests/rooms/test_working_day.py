"""The hub; home, which tends Home; kitchen, which tends Refit under it; and garden, apart."""

from tests.vault_helpers import head, is_committed


def test_a_working_day_across_a_hub_and_three_rooms(vault, woken, news, say, at):
    def everyone():
        heard = {room: news(room) for room in ("hub", "home", "kitchen", "garden")}
        return {room: lines for room, lines in heard.items() if lines}

    at("09:00")
    vault.tasks.add("Order the tiles", owner="kitchen", node="Refit", room="home")
    vault.tasks.add("Net the brassicas", owner="garden", node="Allotment", room="hub")
    tiles = "T-01 Order the tiles: new, open, owned by kitchen"
    assert woken() == []
    assert everyone() == {
        "hub": [tiles],
        "kitchen": [tiles],
        "garden": ["T-02 Net the brassicas: new, open, owned by garden"],
    }

    at("09:30")
    vault.tasks.set("T-01", state="doing", room="kitchen")
    run = vault.workers.start("Compare the quotes", room="kitchen", asked_by="home")
    say("garden", "The leeks went into the north bed this morning.")
    begun = ["T-01 Order the tiles: open -> doing", "Run in kitchen, Compare the quotes: running"]
    assert woken() == []
    assert everyone() == {"hub": begun, "home": begun}

    at("10:00")
    vault.run("digest")
    assert woken() == []
    assert everyone() == {"hub": ["garden: The leeks went into the north bed this morning."]}

    at("10:30")
    say("kitchen", "[done] Tilo is cheapest, at 640")
    report = f"kitchen is done with Compare the quotes ({run.path}): Tilo is cheapest, at 640"
    assert woken() == [("home", report)]
    assert everyone() == {
        "hub": ["Run in kitchen, Compare the quotes: done; result: Tilo is cheapest, at 640"],
        "home": [report],
    }

    at("11:00")
    [decision] = say("kitchen", "[decision] Which tiles? slate | oak").decisions
    asked = "Decision in kitchen, Which tiles?: open; options: slate / oak"
    assert woken() == [
        ("hub", f"kitchen needs a decision: Which tiles? slate / oak\nPick one ({decision.path})")
    ]
    assert everyone() == {"hub": [asked], "home": [asked]}

    at("11:20")
    vault.decisions.pick(decision.uid, "slate", room="hub")
    picked = f"Decided Which tiles? ({decision.path}): slate"
    assert woken() == [("kitchen", picked)]
    assert everyone() == {
        "home": ["Decision in kitchen, Which tiles?: decided; picked: slate"],
        "kitchen": [picked],
    }

    at("13:00")
    vault.tasks.set("T-01", state="waiting", action="Pay the deposit to Tilo", room="kitchen")
    say("kitchen", "[blocked] Tilo wants a deposit first")
    blocked = "kitchen is blocked: Tilo wants a deposit first"
    waits = "T-01 Order the tiles: doing -> waiting; action: Pay the deposit to Tilo"
    assert woken() == [("hub", f"{blocked}\nkitchen (Rooms/kitchen.md)")]
    assert everyone() == {"hub": [blocked, waits], "home": [blocked, waits]}

    at("14:00")
    assert vault.rooms.post("hub", "I'll pay the deposit to Tilo later").closed == []
    assert everyone() == {}

    at("15:00")
    [handed] = vault.rooms.post("garden", "I paid the deposit to Tilo").closed
    back = ["T-01 Order the tiles: waiting -> open"]
    assert (handed.id, handed.state) == ("T-01", "open")
    assert woken() == []
    assert everyone() == {"hub": back, "home": back, "kitchen": back}

    at("16:30")
    vault.tasks.set("T-02", state="done", room="garden")
    say("garden", "[done] T-02, with the old net")
    netted = "garden is done with Net the brassicas (Tasks/T-02.md): T-02, with the old net"
    assert woken() == [("hub", netted)]
    assert everyone() == {"hub": [netted, "T-02 Net the brassicas: open -> done"]}

    at("17:00")
    say("kitchen", "The fitter comes on Friday. Could you leave the key out?")
    vault.run("digest")
    key = "kitchen needs the person: Could you leave the key out?"
    fitter = "kitchen: The fitter comes on Friday. Could you leave the key out?"
    assert woken() == [("hub", f"{key}\nRoom activity (Views/Room activity.md)")]
    assert everyone() == {"hub": [fitter], "home": [fitter]}

    at("18:00")
    before = head(vault)
    assert vault.run("digest").changes == []
    assert (woken(), everyone()) == ([], {})
    assert head(vault) == before
    assert is_committed(vault)
    assert vault.status().problems == []
