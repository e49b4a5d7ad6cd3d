from vaultsync import Vault


def test_the_agent_compacts_the_index(root, start_agent, save, until):
    cache = root / ".git/vaultsync/cache/index"
    with Vault(root) as vault:
        for barn in range(4):
            lines = (f"- Crate {n} in barn {barn}\n" for n in range(800))
            save(root, {f"Barn {barn}.md": "".join(lines)})
            vault.refresh()
        assert len(list(cache.glob("shard-*"))) == 4
        agent = start_agent(root)
        until(lambda: len(list(cache.glob("shard-*"))) == 1)
        assert [hit.path for hit in vault.search('"crate 7 in barn 2"')] == ["Barn 2.md"]
    assert agent.stop() == 0 and "compaction failed" not in agent.log
