# Each finding has a `title`, and may have a `message` and `steps`. A step whose `do` comes out empty is left out.
# A `routine` finding shows on the check's page, and not in the comment.
default:
  title: "Contract: none declared, so any unprotected path may change and CI must pass"
  routine: true
confirmed:
  title: "Contract: version {{ version }}, confirmed by {{ by | names }}"
  routine: true
changed:
  title: "{{ by | names }} changed the contract. Version {{ version }} voids any earlier acceptance"
  message: >-
    {% for name, value in now.items() %}{{ ("scope" if name == "is_plan" else name) | words }}:
    {% if name == "is_plan" %}{% if value %}a plan{% else %}not a plan{% endif %}
    {%- elif name in ("checkpoints", "checks") %}{{ value | map(attribute="name") | list or "none" | safe }}
    {%- elif name == "budget" %}changed{% else %}{{ value or ("any unprotected path" if name == "allowed" else "not set") | safe }}{% endif %}{% if not loop.last %}; {% endif %}{% endfor %}
warnings:
  title: Some of the contract was not understood
  message: &problems |-
    {% for problem in problems[:5] %}
    Line {{ problem.line }}: {{ problem.message | prose }}
    {% endfor %}
    {% if problems | length > 5 %}
    And {{ problems | length - 5 }} more. `checkpoint lint` lists them all.
    {% endif %}
near_miss:
  title: >-
    {% if words %}{{ words }} is a limit only if it is a folder at the root. End it with a slash to be sure
    {%- else %}The issue was not read as a contract, so any unprotected path may change{% endif %}
  message: *problems
unchecked:
  title: "Forbidden, but not machine-checked: {{ items }}"
hints:
  title: "Read as advice, which blocks nothing. A change that goes against it is pointed out to the reviewer"
  message: |-
    {% for quote in quotes[:5] %}
    “{{ quote | replace('`', '') | prose }}”
    {% endfor %}
    {% if quotes | length > 5 %}
    And {{ quotes | length - 5 }} more. `checkpoint lint` lists them all.
    {% endif %}
  routine: true
hint_crossed:
  title: "{{ paths | counted('file') }} may go against what the task says"
  message: |-
    {{ sized(paths) }}. The task says:
    {% for quote in quotes[:5] %}
    “{{ quote | replace('`', '') | prose }}”
    {% endfor %}
    {% if quotes | length > 5 %}
    And {{ quotes | length - 5 }} more. `checkpoint lint` lists them all.
    {% endif %}
not_demanded:
  title: "The task seems to ask for {{ commands }}, which Checkpoint does not require"
  message: To require a command, put it after `Validation:`.
prompt_cut_short:
  title: The prompt may be cut short. If its end limits the work, that was not checked
  message: To be sure of them, put them in an issue and post `/checkpoint link` with its number.
broken:
  title: "the contract in the {{ 'issue' | safe if place == 'issue' else 'description' | safe }} cannot be read"
  message: *problems
  steps:
    - do: edit that line. The contract is read again as soon as you save.
    - do: "{% if offered %}if the line is gone or already mended, confirm what can be read now{% endif %}"
      command: approve contract
      arguments: "{{ offered }}"
broken_unconfirmed:
  title: "the contract in the {{ {'issue': 'issue', 'pull': 'description', 'prompt': 'prompt'}[place] | safe }} cannot be read"
  message: *problems
  steps:
    - do: "{% if place != 'prompt' %}edit that line{% endif %}"
    - do: set that text aside
      command: approve contract
      arguments: "{{ drop }}"
broken_policy:
  title: "`.github/checkpoint.yml`{% if is_owners %} in the owner's `.github` repository{% endif %} cannot be read"
  message: *problems
  steps:
    - do: fix the file on the default branch. People's pull requests still merge, and this one is checked again when the fix lands.
proposed_policy_reads:
  title: "The new `.github/checkpoint.yml` reads without error. It applies once it is on the default branch"
proposed_policy_broken:
  title: "The new `.github/checkpoint.yml` cannot be read. Once merged, it would shut every agent's pull request"
  message: *problems
edit_ignored:
  title: "An edit to the issue by {{ by | names }} changed nothing: only people with write access can change the contract"
  steps:
    - do: >-
        {% if offered %}Nothing is needed. To adopt the issue as it now reads, which would allow
        {{ allowed | in_full or "any unprotected path" | safe }}, post:{% endif %}
      command: approve contract
      arguments: "{{ offered }}"
unconfirmed:
  title: >-
    No person confirmed the contract in the {{ {'issue': 'issue', 'pull': 'description', 'prompt': 'prompt'}[place] | safe }},
    so its limits apply and it grants nothing
  steps:
    - do: "Nothing is needed. To make it the task's contract{% if allowed %}, which would allow {{ allowed | in_full }}{% endif %}, post:"
      command: approve contract
      arguments: "{{ offered }}"
required:
  title: this repository requires a contract
  message: The policy sets `require_contract`, and no person has confirmed one for this task.
  steps:
    - do: "{% if offered %}confirm the one that was written{% endif %}"
      command: approve contract
      arguments: "{{ offered }}"
    - do: "add the allowed paths to the {{ 'issue' | safe if has_issue else 'description' | safe }}"
      paste: "Allowed: <paths, such as src/**, tests/**>"
source:
  title: tasks may not start this way here
  message: >-
    {% if is_unproven %}Nothing proves that this one's source is {{ source }}{% else %}This one's source is {{ source }}{% endif %}.
    The policy allows {{ sources }}.
  steps:
    - do: >-
        {% if is_unproven and source == "github_issue" %}confirm which issue this is for
        {%- elif "github_issue" in sources or not may_vouch %}open an issue for the work, with an allowed `source` in its contract if `github_issue` is not one, and link it{% endif %}
      command: link
      arguments: "<issue>"
    - do: "{% if 'linear_issue' in sources %}if it is for a Linear issue, put that issue's id in the title, so that Linear links it.{% endif %}"
    - do: "{% if may_vouch %}vouch that it started in an allowed way{% endif %}"
      command: approve source
      arguments: "{{ sha }}"
source_awaited:
  title: Waiting for Linear to link its issue
source_claimed:
  title: "The source {{ source }} is claimed by the contract, and cannot be proven"
  routine: true
source_vouched:
  title: "Source: vouched for by {{ by | names }}"
from_linear:
  title: "Linear issue: {{ url | link(key) }}"
unlinked:
  title: which task is this?
  message: >-
    The agent was just given {{ issues | numbers }}, with a contract, and this pull request does not name
    {% if issues | length > 1 %}any of them{% else %}it{% endif %}.
  steps:
    - do: link it
      command: link
      arguments: "#{{ issues[0] }}"
    - do: say that it is other work
      command: link
      arguments: "none"
