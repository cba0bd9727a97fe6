"""Ordinary issues that use a contract's words. None of them is a contract, and none has an error."""

import pytest

from bot.contract.model import Contract
from bot.contract.reader import read_contract

REPORTS = [
    "",
    "The button is blue. It should be green.",
    "Allowed: GET, POST",
    "Allowed: GET/POST, PUT/PATCH",
    "Allowed: read/write",
    "Allowed: true",
    "Allowed: image/png, image/*, application/pdf",
    "Allowed: .png, .jpg",
    "Allowed: 10/min, 1.5, 10.0.0.0/8",
    "Allowed: *.example.com, https://example.com/app/",
    "Allowed: *",
    "Allowed: admin/editor",
    "Allowed: en-US, en/us",
    "Allowed: /api/v1/users, /health",
    "Allowed: /api/*",
    "Allowed values: a/b.c",
    "Allowed origins: src/**",
    "Forbidden: /admin/login/",
    "Forbidden: You don't have permission to access /index.html on this server.",
    "403 Forbidden: /static/app.js",
    "Forbidden: authentication",
    "Scope: docs",
    "Scope: frontend/backend",
    "Scope: Node.js, Next.js",
    "Scope: @acme/ui",
    "Scope: repo, read:org",
    "Scope: `read:user`",
    "Scope: `user.email`",
    "Scope: v2.1",
    "Scope: CI/CD, UI/UX, iOS/Android",
    "Scope: small (probably just `src/a.py`)",
    "Scope: `/api/orders`",
    "Scope: `/api/v1/orders/{id}`",
    "Scope: N/A",
    "## Scope\nThe bug is in `src/list.tsx`, but other views may have it too.",
    "## Scope\n- `parser.py` should accept empty input\n- Add tests",
    "## Scope\n- Add CSV export\n- Update the docs\n- Add tests\n- README.md",
    "## Scope\n- Tests\n- Docs\n- e.g. the importer",
    "## Scope\n- tests\n- docs",
    "## Scope\n```python\nimport os.path\nsrc/a.py\n```",
    "## In scope\n- Import/export of orders\n- Login/logout\n\n## Out of scope\n- Authentication\n- Migrations\n- docs",
    "## Out of scope\n- Rewriting `src/legacy/parser.py` (tracked in #12)",
    "## Out of scope\n- `parser.py` performance",
    "## Out of scope\n- Node.js 16 support\n- `user_id` renaming\n- i18n/l10n",
    "## Files to change\nNot sure yet.",
    "## Files to change\nTBD",
    "## Files to change\n- `UserService`\n- Add tests",
    "Do not modify the behaviour of `src/a.py` for old clients.",
    "Don't change anything yet.",
    "Validation: fails on empty input",
    "Validation: make sure the form rejects blanks",
    "Validation: go to Settings and press Save",
    "Validation: just check that it loads",
    "Validation: `email` must be set",
    "Validation: `required|email`",
    "Validation: `validate(user)` returns None",
    "Validation: npm test fails on Windows",
    "Validation: `npm test` fails on Windows",
    "Validation: pytest is not installed",
    "Validation: python 3.12 only",
    "Validation: passed",
    "Verification: pytest 8.1.1",
    "## Verification\n```\nnpm ERR! code ELIFECYCLE\nyarn run v1.22.19\n```",
    "Validation: jest mocks leak between files",
    "Validation: terraform provider rejects empty tags",
    "Validation error: make test",
    "Verification: email link expires too soon",
    "## Verification\n1. Run `npm start`\n2. Open the page",
    "## Verification\n1. `npm install`\n2. `npm run dev`\n3. Click Save",
    "## Verification\n```\ncurl localhost:3000/health\n```",
    "## Validation\n```js\nschema.validate(input)\n```",
    "### Validations\n\n- [X] I searched for duplicates\n- [X] I ran `npm update`",
    "### Verification\n\n- [x] I have run `brew update` and `npm doctor`",
    "### Steps\n1. `npm test`\n### Expected behavior\nIt passes.\n### Affected files\n- src/a.py",
    "Task: fix the header\nOwner: @maya\nDeadline: 03/04/2027\nRepository: acme/repro",
    "Target: ES2020\nBase: 1234567\nBudget: small",
    "Permissions: 0644\nDirectory: /var/www",
    "| Scope | Description |\n|---|---|\n| `repo` | Full access |",
    "| Method | Allowed |\n|---|---|\n| GET | yes |",
    "<table><tr><th>Method</th><th>Allowed</th></tr><tr><td>GET</td><td>yes</td></tr></table>",
    "<table><tr><td>Scope</td><td>read/write</td></tr></table>",
    "```html\n<table><tr><td>Allowed</td><td>src/**</td></tr></table>\n```",
    "```yaml\nallowed_paths:\n  - /var/data\n```",
    "```yaml\nupload:\n  allowed: ['*.png']\n```",
    "```yaml\nallowed:\n  - src/**\nmax_size: 3\n```",
    '```json\n{"allowed": ["src/**"]}\n```',
    "```\nScope: src/**\nValidation: npm test\n```",
    "```python\nallowed: list[str] = ['src/**']\n```",
    "> Allowed: src/**\n> Validation: npm test",
    "<!--\nAllowed: src/**\n\nValidation: npm test\n-->",
    "> ```yaml\n> agent_checkpoint_contract:\n>   task_id: a\n> ```",
    "We could use `agent_checkpoint_contract:` here.",
    "agent_checkpoint_contract: is the key that the docs mention",
]


@pytest.mark.parametrize("body", REPORTS)
def test_a_report_is_no_contract(body):
    reading = read_contract(body)
    assert (reading.found, reading.errors, reading.contract) == (False, (), Contract())


@pytest.mark.parametrize(
    "body",
    [
        "## Scope\nMostly the code around `src/list.tsx`.",
        "> She wrote:\nAllowed: src/**",
        "Allowed: /billing/invoices",
        "```\nForbidden: src/b/**\n```",
        "```\nFiles in scope:\n- src/a/**\n```",
        "```yaml\nagent:\n  forbidden_paths:\n    - db/schema.rb\n```",
        '```json\n{"allowed_paths": ["src/a/**"]}\n```',
    ],
)
def test_a_near_miss_gets_a_warning(body):
    reading = read_contract(body)
    assert not reading.found
    assert [problem.severity for problem in reading.problems] == ["warning"]


def test_the_report_around_a_contract_sets_no_terms():
    reading = read_contract(
        "### Environment\nTarget: ES2020\nRepository: someone/repro\nOwner: @bob\nDirectory: /tmp\n\n"
        "### Target\nAll of our mobile users\n\n"
        "### For the agent\nAllowed: src/**\n"
    )
    assert reading.contract == Contract(allowed=("src/**",))
    assert [problem.line for problem in reading.problems] == [2, 3, 4, 5, 8]
