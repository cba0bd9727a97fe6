import pytest

from bot.contract import surfaces
from bot.contract.patterns import pattern_problem
from bot.contract.surfaces import BUILT_IN, PROTECTED

SURFACES = {
    PROTECTED: (
        """.github/workflows/ci.yml .github/Workflows/a .github/actions/a/action.yml .github/hooks/a.json
        .github/checkpoint.yml docs/CODEOWNERS .gitmodules docs/AGENTS.md claude.md web/.claude/settings.json
        .github/copilot-instructions.md .github/instructions/a.md .github/agents/a.md .env api/.env.local prod.env
        .env.examples-of-mine examples/.env .claude/.env.example certs/a.pem example.key home/id_rsa
        tests/.env approved.env db/snapshots/prod.env tests/fixtures/a.pem""",
        """.github/ISSUE_TEMPLATE/bug.yml .env.example .env.local.sample example.env .env.dist src/env.py
        id_rsa.pub src/key.py src/agents/a.py README.md a.verified.env a#00.received.env .env.snap
        pkg/testdata/.env tests/A.Tests/Snapshots/a.env test/fixtures/basic/.env""",
    ),
    "auth_or_secret_changes": (
        "src/auth/login.ts auth.py lib/OAuth/a.rb config/secrets.yml .env",
        "author.py src/authors/a.py secretary.py .env.example",
    ),
    "payment_provider_config": (
        "config/stripe.yml src/payments/a.py payment-provider.json",
        "src/checkout/cart.py stripes.css",
    ),
    "production_deploy": (
        "deploy/a.sh Dockerfile main.tf app.production.json .github/workflows/deploy-web.yml",
        "src/product.py redeployment.md",
    ),
    "customer_data_write": ("jobs/backfill.py src/customers/save.py", "src/custom.py"),
    "dependency_manifest": (
        "Gemfile web/package.json requirements-dev.txt api/requirements/dev.txt go.sum a/App.csproj",
        "src/package.py docs/requirements.md tsconfig.json",
    ),
    "migration": ("db/migrate/1.rb app/migrations/0001.py", "src/immigration.py"),
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_surface(name):
    surface = BUILT_IN[name]
    inside, outside = SURFACES[name]
    assert [path for path in inside.split() if not surface.matches(path)] == []
    assert [path for path in outside.split() if surface.matches(path)] == []
    assert not any(map(pattern_problem, surface.patterns + surface.unless_example))


@pytest.mark.parametrize(
    ("is_kind", "inside", "outside"),
    [
        (surfaces.is_dependency_manifest, "a/Cargo.lock pyproject.toml", "src/cargo.rs"),
        (surfaces.is_ci_file, ".github/actions/a/b.js .circleci/config.yml Jenkinsfile", ".github/CODEOWNERS ci.py"),
        (surfaces.is_workflow, ".github/workflows/ci.yaml", ".github/workflows/README.md a/.github/workflows/a.yml"),
        (
            surfaces.is_test_file,
            "tests/a.py a/test_b.py a_test.go a.spec.ts src/CartTest.java a/__tests__/b.js spec/a_spec.rb",
            "src/Latest.java contest.py src/testing.py spec/openapi.yml attest/a.py",
        ),
        (surfaces.is_test_config, "a/conftest.py jest.config.ts .mocharc.yml .codecov.yml", "src/config.py"),
    ],
)
def test_kinds_of_file(is_kind, inside, outside):
    assert [path for path in inside.split() if not is_kind(path)] == []
    assert [path for path in outside.split() if is_kind(path)] == []
