def test_a_tasks_owner_is_no_missing_note(vault_of):
    vault = vault_of({"People/Maya.md": "Hi", "Car.md": "---\nowner: Noor\n---\n"}, "model: none")
    paths = [
        vault.tasks.add(f"Ask {owner}", owner=owner).path for owner in ("me", "assistant", "Maya")
    ]
    near = [
        [node.name for node in vault.overview.around(at).neighbours] for at in (*paths, "Car.md")
    ]
    assert near == [[], [], ["Maya"], ["Noor"]]
