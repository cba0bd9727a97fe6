"""Everything that one stand-in GitHub knows."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime

from bot.sandbox.hooks import Hooks
from bot.sandbox.state.accounts import (
    APP_PERMISSIONS,
    EVENT_PERMISSIONS,
    Account,
    App,
    Installation,
    PersonalToken,
    Token,
)
from bot.sandbox.state.artifacts import Artifact
from bot.sandbox.state.repository import RepoState, Site
from bot.sandbox.state.website import WebsiteState

COPILOT = "Copilot"
CODE_REVIEWER = "copilot-pull-request-reviewer[bot]"

# Each kind counts from its own start, so an id of the wrong kind finds nothing.
# Several exceed 32 bits, as they do on GitHub.
FIRST_IDS = {
    "account": 1_000,
    "app": 5_000,
    "installation": 70_000,
    "workflow": 90_000,
    "repository": 800_000,
    "issue": 3_000_000_000,
    "comment": 4_000_000_000,
    "review": 5_000_000_000,
    "reaction": 6_000_000_000,
    "event": 10_000_000_000,
    "run": 20_000_000_000,
    "suite": 30_000_000_000,
    "check": 40_000_000_000,
    "status": 50_000_000_000,
    "artifact": 60_000_000_000,
    "stack": 70_000_000_000,
    "activity": 80_000_000_000,
    "environment": 90_000_000_000,
    "rule": 100_000_000_000,
    "deployment": 110_000_000_000,
    "deployment_status": 120_000_000_000,
}

PEOPLE = {"maya": "write", "adam": "admin", "lee": "write", "rita": "read", "otto": None}

# App id, slug, name, and the id and login of its bot account.
KNOWN_APPS = (
    (424242, "checkpoint", "Checkpoint", 250000001, "checkpoint[bot]"),
    (15368, "github-actions", "GitHub Actions", 41898282, "github-actions[bot]"),
    (29110, "dependabot", "Dependabot", 49699333, "dependabot[bot]"),
    (1143301, "copilot-swe-agent", "Copilot SWE Agent", 198982749, COPILOT),
    (946600, "copilot-pull-request-reviewer", "Copilot code review", 175728472, CODE_REVIEWER),
    (1236702, "claude", "Claude", 209825114, "claude[bot]"),
)

# Other agents' accounts, which appear on first use, so that a caller may still add them itself.
AGENT_IDS = {
    "anthropic-code-agent[bot]": 242468646,
    "openai-code-agent[bot]": 242516109,
    "chatgpt-codex-connector[bot]": 199175422,
    "devin-ai-integration[bot]": 158243242,
    "cursor[bot]": 206951365,
    "google-labs-jules[bot]": 161369871,
}


class World:
    def __init__(self, now: Callable[[], datetime], site: Site, hooks: Hooks) -> None:
        self.now = now
        self.site = site
        self.hooks = hooks
        self.website = WebsiteState()
        self.app_permissions = dict(APP_PERMISSIONS)
        self.app_events = list(EVENT_PERMISSIONS)
        """What the App asks for. An installation has what it last accepted."""
        self.accounts: dict[str, Account] = {}
        self.apps: dict[str, App] = {}
        self.installations: dict[int, Installation] = {}
        self.repos: dict[int, RepoState] = {}
        self.tokens: dict[str, Token] = {}
        self.personal_tokens: dict[str, PersonalToken] = {}
        self.teams: dict[str, dict[Account, str]] = {}
        """`org/slug` to its members and the state of each membership."""
        self.read_only_teams: set[str] = set()
        self.download_links: dict[str, tuple[Artifact, datetime]] = {}
        """By signature, with the time at which each lapses."""
        self._issued: Counter[str] = Counter()
        for login, role in PEOPLE.items():
            self.add_account(Account(self.next_id("account"), login, role=role))
        for app_id, slug, name, bot_id, login in KNOWN_APPS:
            self.apps[slug] = App(app_id, slug, name, self.add_account(Account(bot_id, login, "Bot")))
        self.own_app = self.apps["checkpoint"]
        self.actions_app = self.apps["github-actions"]

    def next_id(self, kind: str) -> int:
        self._issued[kind] += 1
        return FIRST_IDS[kind] + self._issued[kind]

    def add_account(self, account: Account) -> Account:
        if self.accounts.setdefault(account.login.lower(), account) is not account:
            raise ValueError(f"The sandbox already has an account named {account.login}")
        return account

    def account(self, login: str) -> Account:
        if account := self.accounts.get(login.lower()):
            return account
        if login in AGENT_IDS:
            return self.app(login).bot
        raise LookupError(f"The sandbox has no account named {login}; create it with add_account")

    def owner(self, login: str) -> Account:
        """The account of that name, or a new organization."""
        known = self.accounts.get(login.lower())
        return known or self.add_account(Account(self.next_id("account"), login, "Organization"))

    def app(self, name: str) -> App:
        """The App with that slug or bot login, registered on first use."""
        for app in self.apps.values():
            if name in {app.slug, app.bot.login}:
                return app
        slug = name.removesuffix("[bot]")
        login = f"{slug}[bot]"
        bot = self.accounts.get(login.lower())
        bot = bot or self.add_account(Account(AGENT_IDS.get(login) or self.next_id("account"), login, "Bot"))
        self.apps[slug] = App(self.next_id("app"), slug, slug, bot)
        return self.apps[slug]

    def app_behind(self, account: Account, via_app: str | None = None) -> App | None:
        """The App that an act is `performed_via`: the one named, or a bot's own."""
        if via_app:
            return self.app(via_app)
        return self.app(account.login) if account.type == "Bot" else None

    def repos_of(self, installation: Installation) -> list[RepoState]:
        return [repo for repo in self.repos.values() if repo.installation is installation]
