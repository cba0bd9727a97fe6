"""A repository's policy on its owner's floor."""

import random

import pytest

from bot.contract.policy import read_policy
from bot.contract.policy.fallback import fall_back
from bot.contract.policy.floor import COMBINING
from bot.contract.policy.in_force import in_force, set_aside, settings_of
from bot.contract.policy.model import KEYS, Policy, adapter
from bot.gate.facts import Ci, Posted
from tests.gate.cases import FIX, HEAD, SCOPED, STRAY, WORKFLOW, Scene, ci

FLOOR = "floor: true\n"


def combined(owner, own):
    return in_force(read_policy(owner), read_policy(own)).policy


def test_every_key_has_a_stated_way_of_combining():
    assert set(COMBINING) == set(KEYS), "Say in bot/contract/policy/floor.py how the key combines with a floor."
    assert set(CHOICES) == set(KEYS.values()) - {"floor"}, "Give the property test some values for the key."


@pytest.mark.parametrize("own", ["", "# checks: [test]\n", "\ufeff# x\r\n", "---\n", "{}", "checks:\n"])
def test_a_file_that_sets_no_key_displaces_nothing(own):
    assert combined("protected: [infra/**]", own) == Policy(protected=("infra/**",), origins={"protected": "owner"})


def test_any_key_displaces_a_policy_that_is_no_floor():
    assert combined("protected: [infra/**]", "mode: enforce") == Policy(origins={"mode": "repository"})


@pytest.mark.parametrize(
    ("key", "owner", "own", "value", "origin"),
    [
        ("mode", None, "observe", "enforce", None),
        ("mode", "observe", "observe", "observe", "owner"),
        ("mode", "observe", None, "enforce", "repository"),
        ("checks", "[a]", "[b]", "[{name: a}, {name: b}]", "both"),
        ("always_allowed", "[a, b]", "[b, c]", "[b]", "both"),
        ("always_allowed", "[a]", None, "[a]", "owner"),
        ("failure_limit", "5", None, "5", "owner"),
        ("failure_limit", "5", "2", "2", "repository"),
        ("deadline", "2h", "3h", "120", "owner"),
        ("deadline", None, "30", "30", "repository"),
        ("retention", "500", "30", "500", "owner"),
        ("sources", "[a]", "[b]", "[a]", "owner"),
        ("sources", "[a, b]", "[b]", "[b]", "repository"),
        ("base_moved", "ignore", "overlap", "overlap", "repository"),
        ("hygiene", "{ignore: [a]}", "{notes: [a, b]}", "{notes: [a]}", "both"),
        ("environments", "{a: {approvers: [x, y]}}", "{A: {approvers: [y, z]}}", "{a: {approvers: [y]}}", "both"),
        ("reports", "[a]", "[b]", "[a]", "owner"),
        ("self_accept", "false", "true", "false", "owner"),
        ("surfaces", "{migration: {}}", "{migration: {owners: [lee]}}", "{migration: {owners: [lee]}}", "repository"),
        ("surfaces", None, "{migration: {paths: [a]}}", "{migration_in_repository: {paths: [a]}}", "repository"),
    ],
)
def test_the_value_in_force_and_its_origin(key, owner, own, value, origin):
    policy = combined(FLOOR + f"{key}: {owner or ''}", f"agents: [7]\n{key}: {own or ''}")
    assert {row.key: (row.value, row.origin) for row in settings_of(policy)}[key] == (value, origin)
    assert adapter().validate_json(adapter().dump_json(policy)) == policy


def test_what_a_floor_sets_aside_is_named():
    own = read_policy("mode: observe\nchecks: [a]\ncommands: {make: a}\ndeadline: 3h\nself_accept: false")
    assert set_aside(read_policy(FLOOR + "checks: [b]"), own) == ["mode", "commands", "deadline"]


@pytest.mark.parametrize(
    ("text", "is_floor"),
    [
        ("floor: true\n[", True),
        ("flor: yes", True),
        ('{"floor": true, ', True),
        ("floor: false\n[", False),
        ("[", False),
    ],
)
def test_a_broken_file_that_may_be_a_floor_holds_every_repository(text, is_floor):
    assert bool(in_force(fall_back(text, None), read_policy("mode: observe")).errors) is is_floor
    assert in_force(fall_back(text, Policy(floor=True)), read_policy("mode: observe")).errors


CHOICES = {
    "mode": ["observe", "enforce"],
    "checks": ["[test]", "[lint]", "[]"],
    "commands": ["{'make test': lint}", "{'make *': test}"],
    "always_allowed": ["['**']", "[src/search/**]"],
    "protected": ["[infra/**]", "[infra/prod/**]"],
    "surfaces": [
        "{migration: {paths: [x]}}",
        "[migration]",
        "{migration: {owners: [lee]}}",
        "{migration: {owners: [maya]}}",
        "{all: {paths: ['**'], owners: [lee], class: small_reversible_edit}}",
    ],
    "base_moved": ["block", "overlap", "warn", "ignore"],
    "plans": ["review", "limit"],
    "require_contract": ["true", "false"],
    "trust_claims": ["true", "false"],
    "self_accept": ["true", "false"],
    "agents": ["[7]", "[]", "[maya]", "['circleci-checks[bot]']"],
    "ignore_checks": ["[lint]", "[test]", "[]"],
    "sources": ["[linear_issue]", "[github_issue]", "[]"],
    "failure_limit": ["1", "9"],
    "send_back": ["0", "2"],
    "deadline": ["5", "500"],
    "retention": ["1", "900"],
    "aliases": ["{hints: [Allowed]}", "{allowed: [Notes]}"],
    "hygiene": ["{ignore: ['**']}", "{notes: ['**']}"],
    "agent_branches": ["['copilot/*']"],
    "agent_co_authors": ["true", "false"],
    "reports": ["[junit]", "[other]"],
    "proof": ["required", "optional"],
    "environments": ["{production: {approvers: [lee]}}"],
    "code_owners": ["true", "false"],
}
MIGRATION = {"db/migrations/1.sql": "x\n"}


def circleci(result):
    return Posted(1, "e2e", result, "", "circleci-checks", 9)


# Each with the keys that bear on it.
SCENES = [
    ({"contract": SCOPED, "files": STRAY}, "mode always_allowed aliases"),
    ({"ci": ci("failure", lint="success")}, "checks ignore_checks"),
    ({"ci": ci(lint="failure")}, "checks ignore_checks"),
    ({"contract": "Validation: `make test`", "ci": ci(lint="success")}, "commands trust_claims"),
    ({"contract": "Allowed: infra/**", "files": {"infra/prod/a.txt": "x\n"}}, "protected"),
    ({"contract": "Notes: .github/workflows/ci.yml", "files": {WORKFLOW: "x\n"}}, "aliases"),
    ({"contract": "Forbidden: migration", "files": MIGRATION}, "surfaces"),
    ({"files": MIGRATION, "comments": (f"/checkpoint allow {'a1' * 20} db/migrations/1.sql",)}, "surfaces code_owners"),
    ({"contract": SCOPED, "moved": STRAY}, "base_moved"),
    ({"moved": FIX}, "base_moved"),
    ({"contract": "## Files to modify\n- `src/checkout/total.py`"}, "plans require_contract"),
    ({"files": {**FIX, "debug.log": "x\n"}}, "hygiene"),
    ({}, "sources proof reports"),
    ({"ci": Ci(ci().runs, (circleci("failure"),))}, "agents checks"),
    ({"comments": ("/checkpoint reject no",)}, "agents"),
]


def can_merge(scene, reading):
    verdict = Scene(**scene, policy=reading).reconciled()[0].verdict
    return verdict.is_green or verdict.is_observed


@pytest.mark.parametrize("seed", range(len(SCENES)))
def test_a_repositorys_file_never_turns_a_block_into_a_pass(seed):
    rng, (scene, keys), blocks = random.Random(seed), SCENES[seed], 0

    def some_policy():
        chosen = [key for key in CHOICES if rng.random() < (0.7 if key in keys.split() else 0.02)]
        return "".join(f"{key}: {rng.choice(CHOICES[key])}\n" for key in chosen)

    for _ in range(12):
        owner = read_policy(FLOOR + some_policy())
        if not can_merge(scene, owner):
            blocks += 1
            for own in [some_policy() for _ in range(5)]:
                assert not read_policy(own).errors
                assert not can_merge(scene, in_force(owner, read_policy(own))), (owner.policy, own)
    assert blocks


def on_a_floor(owner="", own=""):
    return in_force(read_policy(FLOOR + owner), read_policy(own))


@pytest.mark.parametrize(("contract", "finding"), [("Round it.", "overlap: blocked"), (SCOPED, "moved: blocked")])
def test_a_repository_can_ask_for_overlap_where_the_floor_sets_nothing(contract, finding):
    assert Scene(contract, on_a_floor(own="base_moved: overlap"), moved=FIX).findings("base") == [finding]


def terms(**terms):
    return (
        "```yaml\nagent_checkpoint_contract:\n" + "".join(f"  {key}: {value}\n" for key, value in terms.items()) + "```"
    )


@pytest.mark.parametrize("own", ["", "failure_limit: 2"])
@pytest.mark.parametrize(
    ("owner", "scene"),
    [
        ("", {"contract": terms(checks="[lint]"), "ci": ci("failure", lint="success")}),
        ("checks: [test]", {"contract": terms(checks="[lint]"), "ci": ci(lint="failure")}),
        ("", {"contract": terms(base_moved="ignore"), "moved": FIX}),
        ("", {"contract": terms(deadline="9h"), "ending": None, "minute": 100}),
        ("", {"contract": terms(owners="['@lee']"), "comments": ("/checkpoint reject no",)}),
        ("code_owners: true", {"contract": f"Allowed: {WORKFLOW}", "files": {WORKFLOW: "x\n"}}),
    ],
)
def test_a_contract_cannot_loosen_a_floor(owner, own, scene):
    result, _ = Scene(**scene, policy=on_a_floor(owner, own)).reconciled()
    assert not result.case.terms.contracts.reading.errors
    assert result.verdict.outcome in ("blocked", "failed")


@pytest.mark.parametrize(("result", "finding"), [("failure", "failed: blocked"), ("success", "absent: blocked")])
def test_an_app_that_only_the_repository_calls_an_agent_can_fail_a_commit_and_not_pass_it(result, finding):
    policy = on_a_floor(own="agents: ['circleci-checks[bot]']")
    assert finding in Scene(ci=Ci(posted=(circleci(result),)), policy=policy).findings("ci")


def verbs_obeyed(policy, *commands, **scene):
    result, _ = Scene(policy=policy, comments=tuple(f"/checkpoint {text}" for text in commands), **scene).reconciled()
    return [decision.verb for decision in result.case.record.decisions("accept", "approve", "reject")]


@pytest.mark.parametrize(
    "own", ["agents: [maya]", "surfaces: {all: {paths: ['**'], owners: [lee], class: customer_path}}"]
)
def test_a_repository_can_stop_a_person_from_accepting_but_not_from_rejecting(own):
    assert verbs_obeyed(on_a_floor(own=own), f"accept {HEAD}", "reject no") == ["reject"]


def test_a_contracts_receiver_does_not_stand_in_for_the_floors_owners():
    owned = "surfaces: {all: {paths: ['**'], owners: [lee], class: customer_path}}"
    scene = {"contract": terms(owners="['@maya']"), "ci": Ci()}
    assert verbs_obeyed(owned, f"approve ci {HEAD}", **scene) == ["approve"]
    assert verbs_obeyed(on_a_floor(owned), f"approve ci {HEAD}", **scene) == []
