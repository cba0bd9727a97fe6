"""The built-in surfaces: named sets of paths that a contract or a policy can guard."""

import re
from collections.abc import Mapping
from functools import cached_property

from bot.contract.frozen import Frozen
from bot.contract.patterns import PatternSet
from bot.contract.regex import regex

POLICY_PATH = ".github/checkpoint.yml"
PROTECTED = "protected"

_EXAMPLE_NAME = regex(r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist)(?:$|[._-])", re.IGNORECASE)
_SNAPSHOT_NAME = regex(r".\.(?:verified|received|approved|expected|golden|snap|snapshot)(?:$|\.)", re.IGNORECASE)
_TEST_DATA = PatternSet(
    (
        "**/{__snapshots__,__fixtures__,testdata}/**",
        "**/{test,tests,spec,__tests__,*.Tests}/**/{snapshots,Snapshots,fixtures,Fixtures,golden,baselines}/**",
    )
)


class Surface(Frozen):
    """A set of paths, matched as forbidden patterns are."""

    patterns: tuple[str, ...]
    unless_example: tuple[str, ...] = ()  # these leave out examples and test data, such as `.env.example`

    def first_match(self, path: str) -> str | None:
        if pattern := self._always.first_match(path):
            return pattern
        pattern = self._unless_example.first_match(path) if self.unless_example else None
        return None if pattern is None or _is_example(path) else pattern

    def matches(self, path: str) -> bool:
        return self.first_match(path) is not None

    @cached_property
    def _always(self) -> PatternSet:
        return PatternSet(self.patterns, restrictive=True)

    @cached_property
    def _unless_example(self) -> PatternSet:
        return PatternSet(self.unless_example, restrictive=True)


def _is_example(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(_EXAMPLE_NAME.search(name) or _SNAPSHOT_NAME.search(name)) or _TEST_DATA.matches(path)


def _patterns(patterns: str) -> tuple[str, ...]:
    return tuple(patterns.split())


def _segments_named(words: str) -> tuple[str, ...]:
    """`auth` gives the folder `auth/` and the file `auth.py`, never `author.py`."""
    return tuple(pattern for word in words.split() for pattern in (word, f"{word}.*"))


_ENV_FILES = _patterns(".env .env.* .envrc *.env")
_PRIVATE_KEYS = _patterns("*.{pem,key,p8,p12,pfx,ppk,jks,keystore} id_{rsa,dsa,ecdsa,ed25519,ecdsa_sk,ed25519_sk}")
_GITHUB_ACTIONS = _patterns(".github/workflows .github/actions")
_AGENT_INSTRUCTIONS = _patterns("""
    AGENTS.md AGENTS.override.md CLAUDE.md CLAUDE.local.md GEMINI.md .claude .github/copilot-instructions.md
    .github/instructions .github/agents .github/skills **/.agents/skills **/.cursor/rules .cursorrules
""")
# These run commands or start servers on an agent's machine.
_HOOKS_AND_MCP = _patterns("""
    .github/hooks **/.claude/{hooks,settings.json,settings.local.json} **/.cursor/{hooks,hooks.json}
    .mcp.json **/{.cursor,.vscode,.github}/mcp.json **/.gemini/settings.json **/.codex/config.toml
""")
_ALWAYS_NEED_ALLOW = Surface((POLICY_PATH, "CODEOWNERS", ".gitmodules", *_HOOKS_AND_MCP, *_PRIVATE_KEYS), _ENV_FILES)
_INSTRUCTIONS_NAMES = ("agents.md", "claude.md", "gemini.md")
_DOCS_FOLDER = regex(r"(?:^|/)(?:docs?|documentation|website|site|www|content|pages|guides?|blog|wiki)/", re.I)
_DOCUMENTATION = regex(
    r"(?i:\.(?:md|mdx|markdown|rst|adoc)$|(?:^|/)(?:docs?|documentation)/.*\.(?:txt|png|jpe?g|gif|svg|webp)$)"
    r"|(?:^|/)(?:CHANGELOG|ChangeLog|CHANGES|HISTORY|NEWS|README|AUTHORS|CONTRIBUTORS|LICENSE|NOTICE)(?:\.txt)?$"
)


class _Protected(Surface):
    def first_match(self, path: str) -> str | None:
        """Agents look for `GEMINI.md`, so `docs/gemini.md` is a page about one. On a Mac, `src/gemini.md` would do."""
        folder, _, name = path.rpartition("/")
        is_page = name.lower() in _INSTRUCTIONS_NAMES and not name[:-3].isupper() and _DOCS_FOLDER.search(path)
        return super().first_match(f"{folder}/page.md" if is_page else path)


def needs_only_review(path: str) -> bool:
    """Whether a built-in protected path is a workflow, an action or an agent's instructions."""
    # A link in a folder's place brings in whatever its target holds.
    is_folder = path.lower().endswith((".claude", ".github/workflows"))
    return not (is_folder or _ALWAYS_NEED_ALLOW.matches(path))


def is_documentation(path: str) -> bool:
    """Whether it is prose, a changelog or a picture in the manual."""
    return _DOCUMENTATION.search(path) is not None


_DEPENDENCY_MANIFESTS = Surface(
    _patterns("""
    package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-{lock,workspace}.yaml bun.{lock,lockb}
    deno.{json,jsonc,lock} pyproject.toml setup.{py,cfg} requirements*.{txt,in} *{-,_}requirements.{txt,in}
    **/requirements/*.{txt,in} constraints*.txt Pipfile {Pipfile,poetry,uv,pdm,pixi}.lock pylock.toml pixi.toml
    environment.{yml,yaml} go.{mod,sum,work} Cargo.{toml,lock} Gemfile Gemfile.lock *.gemspec composer.{json,lock}
    pom.xml {build,settings}.{gradle,gradle.kts} gradle.lockfile libs.versions.toml build.sbt *.{cs,fs,vb}proj
    packages.{config,lock.json} Directory.Packages.props Package.{swift,resolved} Podfile Podfile.lock
    pubspec.{yaml,lock} mix.{exs,lock} conanfile.{txt,py} vcpkg.json MODULE.bazel flake.{nix,lock}
    """)
)

BUILT_IN: Mapping[str, Surface] = {
    PROTECTED: _Protected((*_ALWAYS_NEED_ALLOW.patterns, *_GITHUB_ACTIONS, *_AGENT_INSTRUCTIONS), _ENV_FILES),
    "auth_or_secret_changes": Surface(
        _segments_named("""
            auth authn authz authentication authorization authorisation oauth oauth2 oidc saml sso jwt login
            secret secrets credentials
        """)
        + _PRIVATE_KEYS,
        unless_example=_ENV_FILES,
    ),
    "payment_provider_config": Surface(
        _segments_named("payment payments billing stripe paypal adyen braintree klarna mollie razorpay")
        + _patterns("payment{,s}{-,_}{provider,providers,gateway,config}{,.*}")
    ),
    "production_deploy": Surface(
        _segments_named("deploy deploys deployment deployments prod production k8s kubernetes helm terraform")
        + _patterns("""
            *.{prod,production} *.{prod,production}.* *.{tf,tfvars} Dockerfile Dockerfile.* *.Dockerfile Containerfile
            docker-compose*.{yml,yaml} compose.{yml,yaml} Chart.yaml kustomization.{yml,yaml} Procfile fly.toml
            netlify.toml vercel.json render.yaml serverless.{yml,yaml} wrangler.toml
            .github/workflows/*deploy*
        """)
    ),
    "customer_data_write": Surface(
        _segments_named("customer customers customer_data customer-data user_data user-data pii gdpr")
        + _segments_named("backfill backfills data_migrations data-migrations")
    ),
    "dependency_manifest": _DEPENDENCY_MANIFESTS,
    "migration": Surface(
        _segments_named("migration migrations migrate alembic flyway liquibase")
        + _patterns("**/db/schema.rb **/db/structure.sql schema.prisma")
    ),
}

is_dependency_manifest = _DEPENDENCY_MANIFESTS.matches
is_ci_file = Surface(
    _GITHUB_ACTIONS
    + _patterns("""
    .ci .circleci .buildkite .gitlab-ci.yml .travis.yml .drone.yml .woodpecker .woodpecker.yml Jenkinsfile
    azure-pipelines*.{yml,yaml} bitbucket-pipelines.yml cloudbuild.{yml,yaml} appveyor.yml
    """)
).matches
is_workflow = Surface((".github/workflows/*.{yml,yaml}",)).matches
# Case matters here, or `*Test.java` would take in `Latest.java`.
is_test_file = PatternSet(
    _patterns("""
    **/{test,tests,Test,Tests,__tests__,e2e,*.Tests}/** test_*.* *_{test,tests,spec,unittest}.* *.{test,spec,cy}.*
    *{Test,Tests,Spec}.{java,kt,scala,groovy,cs,php,swift} **/tests.py **/spec/**/*.{rb,js,ts} *.feature
    """)
).matches
is_test_config = Surface(
    _patterns("""
    pytest.{ini,toml} conftest.py tox.ini noxfile.py .coveragerc {jest,vitest,playwright,cypress}.config.*
    {jest,vitest}.setup.* vitest.workspace.* karma.conf.* .mocharc* .nycrc* .rspec {spec,rails}_helper.rb
    phpunit.{xml,xml.dist} *.runsettings nextest.toml {,.}codecov.{yml,yaml}
    """)
).matches
