{% set doubts = {
  "paths": "runs only when certain paths change",
  "events": "runs only for some branches or events",
  "condition": "can be skipped or held",
  "name": "has a name that cannot be told from the file",
  "remote": "calls a workflow that is kept elsewhere",
  "queue": "does not run in the merge queue",
  "unreadable": "is not a readable workflow",
  "other_ci": "belongs to another CI system",
} %}
# Checkpoint's terms for every agent task here. It is read from the default branch.
# Check an edit with: checkpoint lint .github/checkpoint.yml

{% set off = "" if survey.names_checks else "# " %}
{% if survey.names_checks %}
# The checks that must pass on an agent's commit. Any other check is then optional, even one that the branch requires.
# Keep these in step with the workflows: a name that no longer reports holds every agent pull request.
{% else %}
# No check is named, so the branch's required checks must pass, or, if it has none, every check that reports.
{% if survey.checks and survey.doubtful %}
# Naming only the ones below would make the tests that are left out optional.
{% endif %}
{% endif %}
{{ off }}checks:
{% for job in survey.checks %}
{{ off }}  - {name: {{ job.name | quoted }}, workflow: {{ job.workflow | quoted }}}
{% else %}
#   - test
{% endfor %}
{% for job in survey.doubtful + survey.others %}
{% if loop.first %}
#
# Left out:
{% endif %}
#   {{ (job.name | line) ~ " in " if job.name }}{{ job.workflow | line }} {{ "does not look like a test, or is allowed to fail" if job.purpose == "other" else doubts[job.doubt] }}
{% endfor %}

# When an issue asks for one of these commands, the check's success proves it, and the agent's word is not needed.
# A * stands for any arguments. Add one only if the check covers whatever those could select.
{% if survey.commands %}
commands:
{% for command, check in survey.commands.items() %}
  {{ command | quoted }}: {{ check | quoted }}
{% endfor %}
{% else %}
# commands:
#   "make test": test
{% endif %}
{% if survey.surfaces %}

# Sensitive places in this repository. Uncomment one, and an agent's change to it needs `/checkpoint allow`.
# To say who may allow it, write {owners: ["@org/team"]}.
# surfaces:
{% for name, places in survey.surfaces.items() %}
#   {{ name }}: {}  # {{ places | join(", ") | line }}
{% endfor %}
{% endif %}
{% if survey.test_folders %}

# Paths that are in every task's scope.
# always_allowed:
{% for folder in survey.test_folders %}
#   - {{ (folder ~ "/**") | quoted }}
{% endfor %}
{% endif %}

# Stricter terms:
# require_contract: true  # hold a task whose issue sets no terms
# trust_claims: false  # the agent's own report of a test run counts for nothing
# self_accept: false  # whoever assigned a task cannot also accept it
