"""What must hold for any text at all. The property tests and the fuzzer share these."""

from bot.contract.commands import read_commands
from bot.contract.evidence import read_evidence
from bot.contract.policy import read_policy
from bot.contract.pull_body import closing_references, original_prompt, parse_issue_reference
from bot.contract.reader import has_contract_block, read_contract, read_pull_contract
from bot.contract.render import render_contract
from bot.contract.scope import Scope
from bot.contract.text import clean


def check_every_reader(text: str) -> None:
    issue, pull, evidence, policy = (
        read_contract(text),
        read_pull_contract(text),
        read_evidence(text),
        read_policy(text),
    )
    read_commands(text)
    original_prompt(text)
    closing_references(text, "acme/shop")
    parse_issue_reference(text, "acme/shop")
    Scope(issue.contract, policy.policy).judge("src/a.py")

    last_line = clean(text).count("\n") + 1
    for problem in (*issue.problems, *pull.problems, *evidence.problems):
        assert 1 <= problem.line <= last_line, problem
    assert issue.found or not issue.errors
    assert pull.found or not has_contract_block(text)
    if issue.found and not issue.errors:
        again = read_contract(render_contract(issue.contract))
        assert (again.contract, again.errors) == (issue.contract, ()), (issue.contract, again)
