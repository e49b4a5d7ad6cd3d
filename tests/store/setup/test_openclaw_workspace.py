"""`init` on an OpenClaw workspace, in each state that git may be in."""

import pytest

from vaultsync import Vault
from vaultsync.store.files import load_settings
from vaultsync.store.setup.adoption import is_openclaw_workspace

pytestmark = pytest.mark.usefixtures("on_thursday")

WORKSPACE = {
    "AGENTS.md": "# Workspace\n\nRead SOUL.md first.\n",
    "SOUL.md": "Be brief.\n",
    "USER.md": "- Name: Sam\n",
    "MEMORY.md": "# Memory\n\n- The spare key is under the heron\n",
    "PROJECTS.md": "# Projects\n\n## Atlas\n- Status: live\n",
    "TOOLS.md": "- The doorbell answers at porch.lan\n",
    "memory/2031-03-01.md": "# 2031-03-01\n\n- Bled the radiators\n",
    "memory/2031-03-02-vendor-pitch.md": "# Session\n\nuser: the kiln is too dear\n",
    "memory/pottery.md": "- Celadon cracks at cone six\n",
    "memory/.dreams/recall.json": "{}",
}


@pytest.fixture(params=["no repository", "no commit", "committed"])
def adopt(request, tmp_path, git, save):
    def run(files):
        save(tmp_path, files)
        if request.param != "no repository":
            git(tmp_path, "init", "-q")
        if request.param == "committed":
            git(tmp_path, "add", "--", ".", ":!TOOLS.md", ":!memory/.dreams")
            git(tmp_path, "commit", "-qm", "Add agent workspace")
        return Vault.init(tmp_path)

    return run


def test_it_is_adopted_as_it_lies(adopt, git):
    with adopt(WORKSPACE) as vault:
        assert {path: (vault.root / path).read_text() for path in WORKSPACE} == WORKSPACE
        tracked = set(git(vault.root, "ls-files").split())
        assert tracked ^ WORKSPACE.keys() == {
            "vaultsync.yaml",
            "TOOLS.md",
            "memory/.dreams/recall.json",
        }
        assert git(vault.root, "status", "--porcelain") == ""
        assert vault.status().problems == []
        found = {word: vault.search(word)[0] for word in ("kiln", "radiators", "doorbell")}
        assert [(hit.path, str(hit.date)) for hit in found.values()][:2] == [
            ("memory/2031-03-02-vendor-pitch.md", "2031-03-02"),
            ("memory/2031-03-01.md", "2031-03-01"),
        ]
        assert found["doorbell"].path == "TOOLS.md"
        assert "Atlas" in [entity.name for entity in vault.entities("project")]
        assert vault.log("Fired the kiln").path == "memory/2031-03-20.md"
        shared = vault.search("heron kiln radiators doorbell celadon Sam", 50, "shared")
        assert {hit.path for hit in shared} <= {"AGENTS.md", "SOUL.md", "PROJECTS.md"}


def test_openclaw_goes_on_writing_as_before(adopt, git, save):
    with adopt(WORKSPACE) as vault:
        written = {
            "MEMORY.md": WORKSPACE["MEMORY.md"] + "- Bins go out on Tuesday\n",
            "memory/2031-03-20-1015.md": "# Session\n\n- Asked about glazes\n",
            "memory/glazes.md": "- Tenmoku runs\n",
        }
        save(vault.root, written | {"TOOLS.md": "- The gate answers at gate.lan\n"})
        vault.commit()
        assert {path: git(vault.root, "show", f"HEAD:{path}") for path in written} == written
        assert git(vault.root, "log", "--all", "--", "TOOLS.md") == ""
        assert vault.status().problems == []


def test_an_oversized_memory_loses_nothing_and_stays_private(adopt, git):
    lines = [f"Shelf {n} holds the box of part number {n * 7}x" for n in range(400)]
    memory = "".join(f"- {line}\n" for line in lines)
    with adopt(WORKSPACE | {"MEMORY.md": memory}) as vault:
        assert (vault.root / "MEMORY.md").read_text() == memory
        assert git(vault.root, "show", "HEAD:MEMORY.md") == memory
        assert "hot tidy" in " ".join(problem.remedy for problem in vault.status().problems)
        vault.hot.add("Never use emoji")
        assert len((vault.root / "MEMORY.md").read_text()) < 9000
        everything = "".join(note.read_text() for note in vault.root.rglob("*.md"))
        assert [line for line in lines if everything.count(line) != 1] == []
        assert not [hit for hit in vault.search("Shelf", 50, "shared") if "Shelf" in hit.text]


def test_a_tools_file_that_git_has_already_is_reported(tmp_path, git, save):
    save(tmp_path, WORKSPACE)
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", "TOOLS.md")
    git(tmp_path, "commit", "-qm", "Add tools")
    with Vault.init(tmp_path) as vault:
        [problem] = [problem for problem in vault.status().problems if problem.path == "TOOLS.md"]
        assert "git rm --cached" in f"{problem.message} {problem.remedy}"


def test_work_that_is_staged_for_a_first_commit_is_left_alone(tmp_path, git, save):
    save(tmp_path, WORKSPACE)
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", "SOUL.md")
    Vault.init(tmp_path).close()
    assert git(tmp_path, "diff", "--cached", "--name-only") == "SOUL.md\n"


def test_a_new_workspace_logs_where_openclaw_will(tmp_path, save):
    save(tmp_path, {"AGENTS.md": "a\n", "SOUL.md": "b\n"})
    Vault.init(tmp_path).close()
    assert load_settings(tmp_path).layout.daily == "memory"


@pytest.mark.parametrize(
    "names",
    [["AGENTS.md", "MEMORY.md"], ["TOOLS.md"], ["SOUL.md", "AGENTS.md", "memories/MEMORY.md"]],
)
def test_other_folders_are_not_taken_for_one(tmp_path, save, names):
    save(tmp_path, dict.fromkeys(names, "x\n"))
    assert not is_openclaw_workspace(tmp_path)
