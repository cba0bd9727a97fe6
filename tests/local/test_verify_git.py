"""Awkward repositories, and bad input."""

import sys

import pytest

from bot.git.history import history_of
from bot.git.repository import LocalRepository, name_in_url
from tests.local.project import CONTRACT, SCOPE, Project


def test_odd_file_names_stay_text(project):
    names = ["[red]x[bold] :smile:", "a\nmet  scope", "\x1b[2Jwipe", '-é "q"\t', "diff --git a"]
    names += ["latin-\udce9"] if sys.platform == "linux" else []
    project.commit(dict.fromkeys(names, "x\n"))
    assert project.verify().finding("scope.outside")["paths"] == sorted(names)
    shown = project.show().stdout
    assert "[red]x[bold] :smile:" in shown
    assert "\x1b" not in shown
    assert "\nmet  scope" not in shown


def test_each_file_gets_its_own_patch(project):
    project.write({"config.txt": None, "a.bin": "\0", "empty": "", "z.txt": "++ a\ndiff --git a/b b/b\n"})
    (project.root / "config.txt").symlink_to("z.txt")
    (project.root / "src/app.py").chmod(0o755)
    project.commit({"tests/test_app.py": None, "tests/test_b.py": "assert 1\n"})
    with history_of(LocalRepository.at(project.root)) as history:
        files = history.diff(project.sha("main"), project.sha()).files
    assert [(file.path, file.previous, file.additions, file.deletions, file.changed_lines()) for file in files] == [
        ("a.bin", None, 0, 0, []),
        ("config.txt", None, 1, 1, ["-timeout=10", "+z.txt"]),
        ("empty", None, 0, 0, []),
        ("src/app.py", None, 0, 0, []),
        ("tests/test_b.py", "tests/test_app.py", 0, 0, []),
        ("z.txt", None, 2, 0, ["+++ a", "+diff --git a/b b/b"]),
    ]


def test_configuration_attributes_and_the_current_folder_change_nothing(project, monkeypatch):
    project.commit({"other.py": "x = 1 \n", ".gitattributes": "* -diff\n"})
    plain = project.verify()
    assert "hygiene.whitespace" in plain.notes
    settings = project.root.parent / "gitconfig"
    settings.write_text("[diff]\nnoprefix\nrelative\nexternal = false\norderFile = absent\n[color]\nui = always\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", "false")
    project.git("replace", "HEAD", "HEAD~1")
    monkeypatch.chdir(project.root / "src")
    assert project.verify().json == plain.json


def test_sha_256(project, monkeypatch):
    other = Project(project.root.parent / "other").start("--object-format=sha256")
    monkeypatch.chdir(other.root)
    record = other.verify(CONTRACT, "--run", "--base", other.sha("main")).json["handoff"]
    outcome = other.verify(CONTRACT, evidence=record)
    assert (outcome.blocks, len(outcome.json["candidate"])) == ([], 64)


def test_a_shallow_clone_gets_a_right_answer_or_a_way_forward(project, monkeypatch):
    first = project.sha("main")
    project.move_main({"release.txt": "x\n"}, merged=True)
    clone = Project(project.root.parent / "clone")
    project.git("clone", "-q", "--depth=1", "--no-single-branch", project.root.as_uri(), str(clone.root))
    monkeypatch.chdir(clone.root)
    assert "Did you mean origin/main?" in clone.verify().json["error"]
    assert "git fetch --unshallow" in clone.verify(target="origin/main").json["error"]
    clone.git("fetch", "-q", "--depth=2", "origin", "agent")
    assert clone.verify(target="origin/main").blocks == []
    assert "git fetch --unshallow" in clone.verify(SCOPE, "--base", first, target="origin/main").json["error"]


def test_a_partial_clone_is_not_filled_in_or_taken_to_have_no_policy(project, monkeypatch):
    project.move_main({".github/checkpoint.yml": "protected: [config.txt]\n"})
    project.git("config", "uploadpack.allowFilter", "true")
    clone = Project(project.root.parent / "clone")
    project.git("clone", "-q", "--bare", "--filter=blob:none", project.root.as_uri(), str(clone.root))
    monkeypatch.chdir(clone.root)
    before = clone.every_byte()
    assert "lacks its content" in clone.verify().json["error"]
    assert "partial clone" in clone.verify(target="main~1").json["error"]
    assert clone.every_byte() == before


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--target=--output=x"], "not a revision"),
        (["--target="], "not a revision"),
        (["--target=main..agent"], "no commit"),
        (["--target=HEAD:src"], "no commit"),
        (["--target=twin"], "refs/heads/twin or refs/tags/twin"),
        (["--candidate=no\x1bsuch"], r"no\x1bsuch"),
        (["--base=-x"], "not a revision"),
        (["--contract=absent.md"], "Cannot read absent.md"),
        (["--evidence=src"], "Cannot read src"),
        (["--contract=-", "--evidence=-"], "Only one"),
    ],
)
def test_a_wrong_call_gets_one_line(project, options, said):
    project.write({".git/refs/heads/twin": project.sha("main"), ".git/refs/tags/twin": project.sha()})
    outcome = project.show(SCOPE, *options)
    assert (outcome.exit_code, outcome.stdout, outcome.stderr.count("\n")) == (2, "", 1)
    assert said in outcome.stderr


def test_errors_are_json_too(project, monkeypatch):
    binary = project.verify("\0")
    assert (binary.exit_code, binary.json["ok"], binary.stderr) == (1, False, "")
    unrelated = project.git("commit-tree", "-m", "alone", "HEAD^{tree}")
    assert "share no history" in project.verify(target=unrelated).json["error"]
    monkeypatch.chdir(project.root.parent)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(project.root.parent.parent))
    assert "inside a git repository" in project.verify().json["error"]
    monkeypatch.setenv("PATH", "")
    assert "Cannot run git" in project.verify().json["error"]


def test_names_in_urls():
    hosted = ["git@h.invalid:a/b.git", "ssh://git@h.invalid:22/a/b/", "https://u:p@h.invalid/g/a/_git/b", "gh:a/b"]
    assert {name_in_url(url) for url in hosted} == {"a/b"}
    assert {name_in_url(url) for url in ("/srv/a/b.git", "../a/b", "file:///srv/a/b", "C:/a/b", "")} == {None}
