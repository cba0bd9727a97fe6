"""The manual says what the product does."""

import re
from importlib import import_module
from pathlib import Path

import pytest
import typer

from bot.agent.api import MAX_ENTRIES
from bot.cli import COMMANDS
from bot.cli.demo import prices
from bot.contract.commands import USAGE
from bot.contract.policy.document import policy_schema
from bot.contract.reader import read_contract
from bot.service.settings import Settings
from bot.web.agents import CALLS_PER_MINUTE, MAX_BODY_BYTES
from tests.artifacts import junit

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(name):
    return (ROOT / name).read_text("utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor
    assert page.name == "README.md" or page.relative_to(ROOT).as_posix() in text_of("README.md")


async def test_the_readmes_comment_is_one_that_the_bot_writes(world):
    def plain(text):
        return re.sub(r"\b[0-9a-f]{7,12}\b", "SHA", re.sub(r"\[([^]]+)\]\(\S+?\)", r"\1", text)).strip()

    quotes = re.findall(r"(?:^>.*\n)+", text_of("README.md"), re.MULTILINE)
    (caught,) = (plain(re.sub(r"(?m)^> ?", "", quote)) for quote in quotes)
    repo = world.github.add_repo("acme/prices", files=prices.FILES)
    issue = await repo.open_issue(prices.ISSUE)
    await issue.assign()
    pr = await repo.agent_opens(issue)
    await pr.agent_pushes(prices.SKIP)
    await pr.agent_finishes()
    await pr.ci_passes(artifacts={"tests": junit(test_other="passed")})
    assert caught in plain(pr.bot_comment)


def test_the_readmes_contract_reads_without_a_problem():
    reading = read_contract(re.search(r"(?:Allowed: src|agent_checkpoint)[^`]*\n(?=```)", text_of("README.md"))[0])
    assert reading.contract.allowed == ("src/checkout/**", "tests/checkout/**") and not reading.problems


def test_every_command_is_listed():
    assert [verb for verb in USAGE if not re.search(rf"`(/checkpoint )?{verb}\b", text_of("docs/rules.md"))] == []


def options_of(name):
    app, command = typer.Typer(add_completion=False), getattr(import_module(f"bot.cli.{name}"), name)
    if isinstance(command, typer.Typer):
        app = command
    else:
        app.command()(command)
    built = typer.main.get_command(app)
    commands = getattr(built, "commands", {name: built}).values()
    return [option.opts[0] for command in commands for option in command.params if option.opts[0].startswith("--")]


def test_every_option_setting_and_policy_key_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES if page.name != "CHANGELOG.md")
    names = [option for name in COMMANDS.keys() - {"hook"} for option in options_of(name)]
    names += [field.validation_alias or f"CHECKPOINT_{name.upper()}" for name, field in Settings.model_fields.items()]
    names += [f"`{key}" for key in policy_schema()["properties"]]
    assert [name for name in names if not re.search(rf"{name}\b", manual)] == []


@pytest.mark.parametrize(
    "row",
    [
        f"record holds {MAX_ENTRIES:,} entries",
        f"a token {CALLS_PER_MINUTE} calls a minute",
        f"A request may have {MAX_BODY_BYTES // 1024} KiB",
    ],
)
def test_an_agents_limits_are_the_documented_ones(row):
    assert row in text_of("docs/agents.md")
