"""What a changed workflow gains."""

import pytest

from bot.workflows.privileges import compare_workflows, version_bumps


def workflow(top="permissions: {contents: read}", test="", on="pull_request", others=""):
    ship = "ship: {environment: staging, env: {A: '${{ secrets.SHIP }}'}}"
    return f"on: {on}\n{top}\njobs:\n  test: {{{test}}}\n  {ship}\n  {others}\n"


def gains(before, after):
    return [f"{gain.kind} {gain.name}" for gain in compare_workflows(before, after).gains]


EDITS = {
    "a trigger": (workflow(on="[pull_request, pull_request_target]"), ["trigger pull_request_target"]),
    "a filter": (workflow(on="{pull_request: {paths: [src]}}"), []),
    "a secret": (workflow(test="env: {A: '${{ secrets.npm }}'}"), ["secret NPM"]),
    "by index": (workflow(test="""env: {A: "${{ SECRETS['NPM'] }}"}"""), ["secret NPM"]),
    "behind an escape": (workflow(test=r'env: {A: "${{ \x73ecrets.NPM }}"}'), ["secret NPM"]),
    "after a quoted brace": (workflow(test="""env: {A: "${{ format('}}', secrets.NPM) }}"}"""), ["secret NPM"]),
    "every secret": (workflow(test="env: {A: '${{ toJSON(secrets) }}'}"), ["secret *"]),
    "inherited": (workflow(test="uses: a/b/c.yml@v1, secrets: inherit"), ["secret inherit, for a/b/c.yml"]),
    "another job's secret": (workflow(test="env: {A: '${{ secrets.SHIP }}'}"), ["secret SHIP"]),
    "the token that it always had": (workflow(test="env: {A: '${{ secrets.GITHUB_TOKEN }}'}"), []),
    "the word in a script": (workflow(test="steps: [{run: 'scan secrets in ${{ steps.secrets.outputs.a }}'}]"), []),
    "the word in a string": (workflow(test="""if: "${{ contains(inputs.a, 'no secrets') }}" """), []),
    "by a computed name": (workflow(test="env: {A: '${{ secrets[matrix.key] }}'}"), ["secret [matrix.key]"]),
    "a job's permission": (workflow(test="permissions: {contents: write}"), ["permission contents: write"]),
    "every permission": (workflow("permissions: write-all"), ["permission *: write"]),
    "a list that is dropped": (workflow(""), ["permission the repository's default", "permission *: read"]),
    "fewer permissions": (workflow("permissions: {}"), []),
    "an environment": (workflow(test="environment: {name: production}"), ["environment production"]),
    "a job that is renamed": (workflow().replace("ship:", "release:"), []),
    "a new job": (workflow(others="lint: {steps: [{run: ruff check}]}"), []),
}


@pytest.mark.parametrize(("after", "expected"), EDITS.values(), ids=EDITS)
def test_what_an_edit_gains(after, expected):
    assert gains(workflow(), after) == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("push: {branches: [main]}", "push: null", ["push (branches: **)", "push (tags: **)"]),
        ("push: {branches: [main]}", "push: {branches: [main, 'copilot/**']}", ["push (branches: copilot/**)"]),
        ("push: {branches: [main]}", "push: {branches: main, tags: ['v*']}", ["push (tags: v*)"]),
        ("push: {tags: ['v*']}", "push: {tags: ['v*'], branches-ignore: [a]}", ["push (branches: **)"]),
        ("push: {branches-ignore: [a, b]}", "push: {branches-ignore: [a]}", ["push (branches: b)"]),
        (
            "pull_request_target: {types: [labeled]}",
            "pull_request_target: null",
            ["pull_request_target (types: opened, synchronize, reopened)"],
        ),
        ("workflow_run: {workflows: [A]}", "workflow_run: {workflows: [A, B]}", ["workflow_run (workflows: B)"]),
        ("push: null", "push: {branches: [main]}", []),
        ("push: {branches-ignore: [a]}", "push: {branches: [main]}", []),
        ("push: {branches: [main, a]}", "push: {branches: [main], paths: [src]}", []),
        ("pull_request_target: null", "pull_request_target: {types: [opened]}", []),
        ("pull_request: {branches: [main]}", "pull_request: {types: [opened, ready_for_review]}", []),
        ("schedule: [{cron: a}]", "schedule: [{cron: b}]", []),
    ],
)
def test_a_wider_filter_is_a_new_trigger_where_there_is_privilege(before, after, expected):
    assert gains(workflow(on=f"{{{before}}}"), workflow(on=f"{{{after}}}")) == [f"trigger {name}" for name in expected]
    assert not gains(*(f"on: {{{on}}}\njobs: {{test: {{}}}}" for on in (before, after)))


def test_a_new_job_does_not_bring_to_pull_requests_what_was_kept_from_them():
    guard, token = """if: "github.ref == 'refs/heads/main'" """, "env: {A: '${{ secrets.NPM }}'}"
    publish = f"publish: {{{guard}, {token}}}"
    before = workflow(others=publish)
    assert gains(before, workflow(others=f"{publish}\n  try: {{{token}}}")) == ["secret NPM"]
    assert not gains(before, workflow(others=f"{publish}\n  docs: {{{guard}, {token}}}"))


MAIN, TAG = "github.ref == 'refs/heads/main'", "startsWith(github.ref, 'refs/tags/')"
TOKEN = "env: {A: '${{ secrets.NPM }}'}"


@pytest.mark.parametrize(
    "jobs",
    [
        "a: {IF, environment: production}",
        "a: {IF, permissions: {contents: write}}",
        f"a: {{IF, steps: [{{{TOKEN}}}]}}",
        f"a: {{steps: [{{run: publish, IF, {TOKEN}}}]}}",
        f"a: {{steps: [{{run: log in, {TOKEN}}}, {{run: publish, IF, {TOKEN}}}]}}",
        f"a: {{{TOKEN}, steps: [{{run: publish, IF}}]}}",
        f"a: {{IF}}, b: {{needs: a, {TOKEN}}}",
    ],
)
@pytest.mark.parametrize(
    ("before", "after", "is_looser"),
    [
        (MAIN, "", True),
        (MAIN, "always()", True),
        (MAIN, f"{MAIN} || {TAG}", True),
        (f"{MAIN} && github.actor == 'lee'", MAIN, True),
        ("needs.check.outputs.is_member", "", True),
        ("false", "", True),
        (MAIN, f"${{{{ ({MAIN}) }}}}", False),
        (f"{MAIN} || {TAG}", f"inputs.publish && ({TAG} || {MAIN})", False),
        (f"{MAIN} || {TAG}", TAG, False),
        (MAIN, "false", False),
        ("matrix.node == 20 && !cancelled()", "matrix.node == 22", False),
        ("github.repository == 'acme/shop'", "", False),
    ],
)
def test_a_looser_condition_is_a_gain_where_there_is_privilege(jobs, before, after, is_looser):
    def pair(jobs):
        return (f"on: push\njobs: {{{jobs}}}".replace("IF", f'if: "{condition}"') for condition in (before, after))

    assert [bool(gain.loosened_in) for gain in compare_workflows(*pair(jobs)).gains] == [True] * is_looser
    assert not gains(*pair("a: {IF, steps: [{IF}]}"))


@pytest.mark.parametrize(("more", "expected"), [("", []), (" && needs.a.result == 'success'", ["secret NPM"])])
def test_a_job_that_runs_always_is_not_limited_by_those_that_it_needs(more, expected):
    before = workflow(others=f'a: {{if: "{MAIN}"}}\n  b: {{needs: a, if: "always() && {TAG}{more}", {TOKEN}}}')
    assert gains(before, before.replace(MAIN, "true")) == expected
    assert gains(before, before.replace(TAG, "true")) == ["secret NPM"]


def test_renaming_a_job_does_not_hide_that_its_condition_went():
    before = workflow(others=f'a: {{if: "{TAG}", {TOKEN}}}')
    assert gains(before, workflow(others=f"b: {{{TOKEN}}}")) == ["secret NPM"]


def test_a_step_with_no_privilege_may_lose_its_condition():
    before = workflow(test=f'steps: [{{run: lint, if: "{MAIN}"}}, {{run: upload, {TOKEN}}}]')
    assert not gains(before, before.replace(MAIN, "true"))


INHERITS = "uses: ./.github/workflows/a.yml, secrets: inherit"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (workflow(test=INHERITS), workflow(test=INHERITS.replace("inherit", "{a: '${{ secrets.A }}'}"))),
        (workflow(test=INHERITS), workflow(test=INHERITS.replace("./", "$/"))),
        (workflow("permissions: write-all"), workflow("")),
    ],
)
def test_the_same_or_less_in_another_spelling_is_no_gain(before, after):
    assert not gains(before, after)


def test_a_computed_name_does_not_stand_for_every_secret():
    before = workflow(test="env: {A: '${{ secrets[matrix.key] }}'}")
    assert gains(before, before.replace("matrix.key]", "matrix.key] || secrets.NPM")) == ["secret NPM"]


def test_listing_permissions_gains_only_those_that_write():
    assert gains(workflow(""), workflow("permissions: {issues: read, id-token: write}")) == [
        "permission id-token: write"
    ]


def test_aliases_that_multiply_are_refused():
    lists = "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))
    text = workflow(f"a0: &a0 [x]\n{lists}", test="env: *a29")
    assert not compare_workflows(text, text.replace("[x]", "[y]")).is_readable


@pytest.mark.parametrize(
    ("lines", "bumps"),
    [
        (["-  - uses: a/b@v4", "+  - uses: a/b@v5 # new"], (("a/b", "v4", "v5"),)),
        (["-  - uses: a/b@v4", "+  - uses: c/b@v4"], None),
        (["-  - uses: a/b@v4", "+  - uses: a/b@v5", "+    with: {a: b}"], None),
        (["-  - uses: a/b@v4", "+  - uses: a/b@v5 # a\r    secrets: inherit"], None),
        (["-  - uses: a/b@v4", "+  - uses: a/b@v5 # ${{ secrets.A }}"], None),
        (["-  - uses: a/b@v4", "+  - uses: a/b@v4"], None),
        ([], None),
    ],
)
def test_only_a_patch_of_versions_spares_reading_the_file(lines, bumps):
    edit = version_bumps(lines)
    assert (edit and edit.bumps) == bumps
