import pytest

from bot.workflows.drafts import may_skip_for_a_draft

READY = "if: '!github.event.pull_request.draft'"
ASKS = "web: {needs: changes, if: needs.changes.outputs.web}, changes: {outputs: {web: x}, steps: [%s]}"


@pytest.mark.parametrize(
    ("jobs", "skipped", "may"),
    [
        (f"test: {{{READY}}}", "test", True),
        (f"unit: {{name: Unit tests, {READY}}}, web: {{}}", "Unit tests (3.12)", True),
        (f"unit: {{name: '${{{{ matrix.os }}}}', {READY}}}, web: {{}}", "linux", True),
        (f"a: {{{READY}}}, b: {{needs: a}}, test: {{needs: [b]}}", "test", True),
        (f"a: {{{READY}}}", "a name that it does not have", True),
        ("test: {if: github.event.action == 'ready_for_review'}", "test", True),
        (ASKS % "{run: gh pr view --json isDraft}", "web", True),
        (ASKS % "{uses: ./.github/actions/should-run}", "web", True),
        ("ci: {uses: ./.github/workflows/all.yml}", "ci / test", True),
        ("plan: {uses: acme/ci/.github/workflows/plan.yml@v1}, test: {needs: plan}", "test", True),
        ("[ draft", "test", True),
        (ASKS % "{uses: dorny/paths-filter@v3}" + f", e2e: {{{READY}}}", "web", False),
        (
            "test: {}, release: {if: github.ref_type == 'tag', steps: [{run: gh release create --draft}]}",
            "release",
            False,
        ),
        ("test: {}, deploy: {if: github.ref_name == 'main', uses: ./.github/workflows/deploy.yml}", "deploy", False),
        ("a: {needs: a, outputs: {}}", "a", False),
        ("a: &a {steps: [*a]}", "a", True),
    ],
)
def test_whether_a_skip_may_be_for_the_draft(jobs, skipped, may):
    text = f"# Also for drafts\non: {{pull_request: {{types: [opened, ready_for_review]}}}}\njobs: {{{jobs}}}\n"
    assert may_skip_for_a_draft(text, (skipped,)) == may
