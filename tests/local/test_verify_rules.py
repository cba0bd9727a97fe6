"""The gate's rules, as they come out on a local repository."""

import re

from bot.report import engine
from tests.local.project import CHECK, CONTRACT, SCOPE, yaml_contract

POLICY = ".github/checkpoint.yml"


def test_a_moved_base_blocks_until_the_candidate_is_updated_and_run_again(project):
    base = ("--base", project.sha("main"))
    project.move_main({"release.txt": "release_note=keep\n"})
    moved = project.verify(CONTRACT, *base, "--run")
    assert moved.blocks == ["base.moved"]
    assert moved.finding("ancestry.descends")["status"] == "met"

    project.git(*moved.finding("base.moved")["next"][0]["paste"].split()[1:], "--no-edit")
    stale = project.verify(CONTRACT, *base, evidence=moved.json["handoff"])
    assert stale.blocks == ["evidence.run_unproven"]
    assert moved.json["candidate"][:7] in stale.finding("evidence.run_unproven")["message"]

    again = project.verify(CONTRACT, *base, "--run")
    assert again.blocks == []
    assert again.json["candidate"] == project.sha()
    assert again.notes == ["ci.not_checked", "approval.not_checked"]


def test_only_a_claim_that_names_the_candidate_counts(project):
    run = f"Evidence: {CHECK}, exit 0"
    unbound = project.verify(CONTRACT, evidence=run)
    assert "names no commit" in unbound.finding("evidence.run_unproven")["message"]
    assert unbound.blocks == ["evidence.run_unproven"]
    bound = project.verify(CONTRACT, evidence=f"{run}, run at {project.sha()[:7]}")
    assert bound.blocks == []
    assert bound.finding("evidence.run_reported")["proof"] == "claimed"


def test_a_receipt_is_asked_for_and_acceptance_is_only_noted(project):
    contract = yaml_contract(CHECK, task_class="customer_path")
    lines = project.verify(contract).finding("evidence.incomplete")["next"][0]["paste"]
    outcome = project.verify(contract, evidence=re.sub("<.*?>", "as seen", lines.replace("<code>", "0")))
    assert outcome.blocks == []
    assert "receipt" in outcome.finding("approval.not_checked")["message"]


def test_unreadable_evidence_and_a_reported_abort_block(project):
    assert project.verify(evidence="checkpoint_evidence:\n  runs: [\n").blocks == ["evidence.unreadable"]
    contract = yaml_contract(abort_if=["needs_production_credentials"])
    outcome = project.verify(contract, "--run", evidence="checkpoint_evidence:\n  abort: needs_production_credentials")
    assert outcome.blocks == ["limits.aborted"]
    assert "needs_production_credentials" in outcome.json["handoff"]


def test_scope_counts_both_ends_of_a_rename_and_protected_paths(project):
    project.commit({"tests/test_app.py": None, "src/moved.py": "assert 1\n", "AGENTS.md": "x\n", "src/db.py": "x\n"})
    outcome = project.verify(f"{SCOPE}Forbidden: src/db.py\n")
    assert {code: outcome.finding(code)["paths"] for code in outcome.blocks} == {
        "scope.forbidden": ["src/db.py"],
        "scope.outside": ["tests/test_app.py"],
        "protected.path": ["AGENTS.md"],
    }


def test_hygiene(project):
    markers = "<" * 7 + " ours\na\n" + "=" * 7 + "\nb\n" + ">" * 7 + " theirs\n"
    project.commit({"src/app.py": markers, "tests/test_app.py": None, "src/test_new.py": "@pytest.mark.skip \n"})
    outcome = project.verify("Allowed: **")
    assert outcome.blocks == ["hygiene.conflict_markers"]
    assert {"hygiene.tests_deleted", "hygiene.tests_skipped", "hygiene.whitespace"} <= set(outcome.notes)


def test_a_skip_on_the_first_line_is_a_note_that_only_strict_fails_on(project):
    tests = "def test_app():\n    assert app() == 1\n"
    project.move_main({"tests/test_app.py": tests}, merged=True)
    assert project.verify("", "--strict").blocks == []
    project.commit({"tests/test_app.py": "pytestmark = pytest.mark.skip\n" + tests})
    outcome = project.verify("")
    assert outcome.blocks == []
    skipped = outcome.finding("hygiene.tests_skipped")
    assert (skipped["status"], skipped["review_item"]) == ("note", True)
    assert "(`tests/test_app.py:1`)" in skipped["message"]
    assert project.verify("", "--strict").blocks == ["approval.review_needed"]


def test_files_that_come_with_no_patch_are_told_apart(project):
    tests = "def test_app():\n    assert app() == 1\n"
    project.move_main({"tests/test_app.py": tests, "tests/a_test.cc": "TEST(A, b) {}\n"}, merged=True)
    project.git("mv", "tests/a_test.cc", "tests/b_test.cc")
    project.commit({"tests/test_app.py": "# \0\n", "app.whl": "\0"})
    items = [each["code"] for each in project.verify("").json["findings"] if each["review_item"]]
    assert items == ["hygiene.tests_deleted", "hygiene.stray_files"]


def test_the_default_contract_blocks_only_on_overlap_or_conflict(project):
    project.move_main({"release.txt": "x\n"})
    outcome = project.verify("The timeout is wrong.", "--base", project.sha("main~1"))
    assert outcome.blocks == []
    assert "holds no contract" in outcome.finding("contract.default")["message"]
    project.move_main({"package.json": "{}\n"})
    outcome = project.verify("")
    assert outcome.blocks == []
    assert "`package.json`" in outcome.finding("base.untested")["message"]
    project.move_main({"config.txt": "timeout=20\n"})
    before = project.every_byte()
    assert project.verify("").blocks == ["base.conflict"]
    assert project.every_byte() == before


def test_policy_comes_from_the_target(project):
    project.move_main({POLICY: "protected: [config.txt]\nrequire_contract: true\nsources: [github_issue]"}, merged=True)
    project.commit({POLICY: "always_allowed: ['**']\n"})
    outcome = project.verify("", "--base", "main")
    assert outcome.blocks == ["contract.required", "protected.path"]
    assert outcome.finding("protected.path")["paths"] == [POLICY, "config.txt"]
    assert "contract.proposed_policy_reads" in outcome.notes
    project.move_main({POLICY: "chekcs: [test]\n"})
    assert "contract.broken_policy" in project.verify().blocks


def test_a_policy_that_takes_no_claim_says_where_to_go(project):
    project.move_main({POLICY: "trust_claims: false\n"}, merged=True)
    (step,) = project.verify(CONTRACT, "--run").finding("evidence.run_unproven")["next"]
    assert "pull request" in step["do"]


def test_base_overrides_the_declared_one(project):
    contract = yaml_contract(base="abcdef012345")
    project.git("branch", "abcdef012345", "main")
    assert project.verify(contract).blocks == ["ancestry.unknown"]
    assert project.verify(contract, "--base", project.sha("main")[:8].upper()).blocks == []
    backwards = project.verify(contract, "--base", project.sha(), "--candidate", "main")
    assert backwards.blocks == ["ancestry.unrelated", "candidate.empty"]


def test_any_name_for_the_target_branch_will_do(project):
    contract, old = yaml_contract(target="main"), project.sha("main")
    project.git("update-ref", "refs/remotes/upstream/main", old)
    project.git("branch", "release", old)
    assert project.verify(contract, target="upstream/main").blocks == []
    assert project.verify(contract, target="release").blocks == ["target.branch"]
    unknown = project.verify(yaml_contract(target="trunk"), target=old)
    assert (unknown.blocks, "target.branch_unknown" in unknown.notes) == ([], True)
    project.move_main({"release.txt": "x\n"})
    earlier = project.verify(contract, target=old)
    assert (earlier.blocks, "base.newer_elsewhere" in earlier.notes) == ([], True)
    elsewhere = project.git("commit-tree", "-m", "release", "-p", old, f"{old}^{{tree}}")
    project.git("update-ref", "-d", "refs/remotes/upstream/main")
    assert "target.branch" in project.verify(contract, target=elsewhere).blocks


def test_the_repository_is_named_by_its_remotes(project):
    contract = yaml_contract(approved_scope={"repositories": ["acme/orders-api"], "file_globs": ["**"]})
    unknown = project.verify(contract)
    assert (unknown.blocks, "target.repository_unknown" in unknown.notes) == ([], True)
    project.git("remote", "add", "origin", "git@example.invalid:maya/fork.git")
    assert project.verify(contract).blocks == ["target.repository"]
    project.git("remote", "add", "upstream", "https://example.invalid/Acme/orders-api")
    assert project.verify(contract).blocks == []


def test_no_local_wording_needs_github():
    for code, own in engine.wording("local").items():
        rule, _, situation = code.partition(".")
        words = {**(engine.wording(rule).get(situation, {}) if situation else {}), "steps": (), **own}
        assert not situation or "title" in words, code
        assert not re.search(r"(?<!github)/checkpoint |[Pp]ress |\{\{ agent|GitHub", str(words)), code


def test_a_file_beyond_a_plan_is_named_and_passes(project):
    project.commit({"src/db.py": "x\n"})
    outcome = project.verify("Files to modify: config.txt")
    assert outcome.blocks == []
    assert outcome.finding("scope.beyond_plan")["paths"] == ["src/db.py"]


def test_a_bare_word_is_the_limit_only_if_it_is_a_folder(project):
    project.move_main({"billing/invoice.py": "x = 1\n", "notes": "A file.\n"})
    project.git("merge", "main", "--no-edit")
    assert project.verify("Allowed: billing").blocks == ["scope.outside"]
    assert project.verify("Allowed: notes").blocks == []
