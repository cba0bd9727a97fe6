import base64
import subprocess

import pytest

from bot.sandbox import MergeRefused, Sandbox, Submodule


def git(repo, *arguments):
    command = ["git", f"--git-dir={repo.state.git.folder}", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


async def test_git_itself_accepts_the_repository(repo, pr):
    await pr.push({"a.b": "1", "a/b": "2", "a-b": "3", "naïve name.txt": b"\0\1"})
    await repo.push({"README.md": None})
    await pr.update_branch()

    git(repo, "fsck", "--strict")
    assert git(repo, "rev-parse", pr.branch) == pr.head
    assert git(repo, "merge-base", "main", pr.branch) == repo.tip()


async def test_the_same_story_gives_the_same_commits(tmp_path):
    heads = set()
    for name in ("one", "two"):
        async with Sandbox(tmp_path / name) as github:
            pr = await github.add_repo().agent_opens()
            heads.add(await pr.agent_pushes({"a.py": "1"}))
    assert len(heads) == 1


async def test_compare_lists_renames_patches_and_binaries(repo, pr, get):
    await pr.push({"README.md": None, 'say "hi"\n.png': b"\0"}, renames={"src/cart.py": "lib/cart.py"})
    await repo.push({"other.py": "x"})

    compared = await get(f"compare/main...{pr.branch}")
    assert (compared["status"], compared["ahead_by"], compared["behind_by"]) == ("diverged", 2, 1)
    assert [(f["filename"], f["status"], f.get("previous_filename"), f.get("patch")) for f in compared["files"]] == [
        ("README.md", "removed", None, "@@ -1 +0,0 @@\n-# Shop"),
        ("lib/cart.py", "renamed", "src/cart.py", None),
        ('say "hi"\n.png', "added", None, None),
        ("src/tax.py", "added", None, "@@ -0,0 +1 @@\n+rate = 1"),
    ]


async def test_file_lists_are_cut_without_saying_so(repo, api, get):
    pr = await repo.open_pull({f"src/f{number:04}.py": "same" for number in range(3001)})

    assert len((await get(f"compare/main...{pr.head}"))["files"]) == 300
    assert (await get(f"pulls/{pr.number}"))["changed_files"] == 3001
    first = await api.get(f"pulls/{pr.number}/files")
    last = await api.get(first.links["last"]["url"])
    assert len(first.json()) == 30
    assert last.json()[-1]["filename"] == "src/f2999.py"
    assert "next" not in last.links
    assert len((await get(f"commits/{pr.head}"))["files"]) == 300
    assert "src/f3000.py" in {entry["path"] for entry in (await get(f"git/trees/{pr.head}", recursive=1))["tree"]}


async def test_commit_lists_stop_at_250(github, pr, get):
    github.hooks.lose()
    github.recording.recorder = None
    for _ in range(250):
        await pr.push({})

    compared = await get(f"compare/main...{pr.head}")
    assert (compared["total_commits"], len(compared["commits"])) == (251, 250)
    assert len(await get(f"pulls/{pr.number}/commits", per_page=100, page=3)) == 50


async def test_contents_and_refs(repo, pr, api, get):
    assert base64.b64decode((await get("contents/src/tax.py", ref=pr.head))["content"]) == b"rate = 1\n"
    assert (await api.get("contents/src/tax.py")).status_code == 404
    assert [entry["path"] for entry in await get("contents/src")] == ["src/cart.py"]
    assert (await api.get("contents/README.md", headers={"accept": "application/vnd.github.raw"})).text == "# Shop\n"
    assert (await get(f"git/ref/heads/{pr.branch}"))["object"]["sha"] == pr.head
    assert [entry["path"] for entry in (await get("git/trees/main"))["tree"]] == ["README.md", "src"]
    assert (await api.get(f"compare/main...{'f' * 40}")).status_code == 404


async def test_edits_to_one_file_merge_unless_they_collide(repo):
    original = repo.read("src/cart.py")
    pr = await repo.open_pull({"src/cart.py": original.replace("line 0\n", "top\n")})
    await repo.push({"src/cart.py": original.replace("line 19\n", "bottom\n")})
    await pr.update_branch()
    lines = repo.read("src/cart.py", pr.head).splitlines()
    assert (lines[0], lines[-1]) == ("top", "bottom")

    await repo.push({"src/cart.py": "rewritten\n"})
    with pytest.raises(MergeRefused, match="conflicts"):
        await pr.update_branch()
    with pytest.raises(ValueError, match="conflicts"):
        await pr.ci_passes()


async def test_a_rebase_keeps_the_diff_and_is_a_force_push(repo, pr, get, sent):
    await repo.push({"other.py": "x"})
    await pr.rebase()

    compared = await get(f"compare/main...{pr.head}")
    assert (compared["status"], [each["filename"] for each in compared["files"]]) == ("ahead", ["src/tax.py"])
    assert sent("push")[-1]["forced"]


async def test_a_commit_can_lie_about_its_date_and_author(pr, get, sent):
    await pr.push({"a.py": "1"}, by="Copilot", author="maya", backdated=True, force=True)

    [commit] = await get(f"pulls/{pr.number}/commits")
    assert commit["author"]["login"] == "maya"
    assert commit["commit"]["committer"]["date"] < sent("pull_request.opened")[0]["pull_request"]["created_at"]
    assert sent("pull_request.synchronize")[0]["sender"]["login"] == "Copilot"


async def test_a_submodule_is_one_entry_in_a_diff(repo, get):
    await repo.push({"vendor/lib": Submodule("a" * 40)})
    pr = await repo.open_pull({"vendor/lib": Submodule("b" * 40), "README.md": Submodule("c" * 40)})
    replaced, moved = await get(f"pulls/{pr.number}/files")
    assert (replaced["status"], moved["filename"], moved["status"]) == ("changed", "vendor/lib", "modified")
    assert moved["patch"].endswith(f"-Subproject commit {'a' * 40}\n+Subproject commit {'b' * 40}")
    tree = (await get(f"git/trees/{pr.head}", recursive=1))["tree"]
    assert tree[-1] == {"path": "vendor/lib", "mode": "160000", "type": "commit", "sha": "b" * 40}
    assert (await get("contents/vendor/lib"))["type"] == "submodule"
