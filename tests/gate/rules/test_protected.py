import pytest

from bot.gate import reads
from tests.gate import play
from tests.gate.cases import HEAD, Scene
from tests.world import contract

RULES = {"AGENTS.md": "Be brief.\n"}
PATH = ".github/workflows/lint.yml"
WORKFLOW = "on: pull_request\njobs:\n  lint:\n    steps:\n      - run: ruff check\n"
REVIEW, BLOCK = ["changed: review"], ["path: blocked"]


def workflow(text):
    return Scene(files={PATH: text}, target_files={PATH: WORKFLOW})


TABLE = {
    "untouched": (Scene(), ["untouched: met"]),
    "the agent's instructions": (Scene(files=RULES), REVIEW),
    "under a wildcard": (Scene("Allowed: **", files=RULES), REVIEW),
    "outside a declared scope": (Scene("Allowed: src/**", files=RULES), BLOCK),
    "outside a folder that is named by a word": (
        Scene("Allowed: billing", files=RULES, answers={reads.IsFolder: True}),
        BLOCK,
    ),
    "listed by the policy": (Scene(policy="protected: [AGENTS.md]", files=RULES), BLOCK),
    "given owners by the policy": (Scene(policy="surfaces: {protected: {owners: [lee]}}", files=RULES), BLOCK),
    "forbidden as a surface": (Scene(contract("forbidden_without_new_approval: [protected]"), files=RULES), BLOCK),
    "named by a person": (Scene("Allowed: AGENTS.md", files=RULES), ["untouched: met"]),
    "named by the agent": (Scene(files=RULES, summary="Allowed: AGENTS.md"), REVIEW),
    "allowed for this commit": (
        Scene(files=RULES, comments=(f"/checkpoint allow {HEAD} AGENTS.md",)),
        ["allowed: met"],
    ),
    "a workflow's step": (workflow(WORKFLOW.replace("check", "format")), REVIEW),
    "a workflow that gains a secret": (workflow(WORKFLOW.replace("check", "${{ secrets.KEY }}")), BLOCK),
    "a workflow that cannot be read": (workflow("on: [\n"), BLOCK),
    "a new workflow": (Scene(files={PATH: WORKFLOW}), BLOCK),
    "a guarded surface": (Scene(policy="surfaces: {pay: {paths: [src/checkout/**]}}"), ["surface: blocked"]),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("protected") == expected


PATHS = {
    "changed: review": """
        .github/actions/setup/action.yml .github/skills/a/SKILL.md .agents/skills/a/run.py .cursor/rules/a.mdc
        .claude/commands/a.md docs/AGENTS.md src/gemini.md .claude/docs/agents.md .github/workflows/README.md
    """,
    "path: blocked": """
        .github/checkpoint.yml docs/CODEOWNERS .gitmodules .github/hooks/a.json .claude/settings.json .claude/hooks/a.sh
        .mcp.json .vscode/mcp.json web/.cursor/mcp.json .env deploy/a.pem .claude .claude/skills/a/.env
    """,
    "untouched: met": "docs/gemini.md website/integrations/Claude.md docs/guide/agents.md .env.example",
}


@pytest.mark.parametrize(
    ("path", "expected"), [(path, kind) for kind, paths in PATHS.items() for path in paths.split()]
)
def test_the_weight_of_each_kind_of_file(path, expected):
    assert Scene(files={path: "a\n"}).findings("protected") == [expected]


def test_the_comment_names_the_job_whose_condition_was_loosened():
    after = "on: push\njobs:\n  ship:\n    environment: production\n"
    before = f"{after}    if: github.ref == 'refs/heads/main'\n"
    scene = Scene(files={PATH: after}, target_files={PATH: before})
    assert scene.findings("protected") == BLOCK
    assert (
        "gains the environment `production` (under a looser condition, in `ship`)" in play.after_ci(scene).bot_comment
    )
