passed:
  title: "CI: {{ names }} passed on {{ sha | short }}{% if not is_named %}; no test check is named{% endif %}"
attested:
  title: "CI: {{ by | names }} vouched for {% if names %}{{ names }} on {% endif %}{{ sha | short }}"
not_checked:
  title: "CI: not checked here"
optional_failed:
  title: "{{ names }} failed, and is not among the checks that must pass"
also_skipped:
  title: "{{ names }} did not run, and so proves nothing"
later:
  title: CI is judged once the agent has finished
running:
  title: CI is running on {{ sha | short }}
  message: >-
    Nobody needs to act while {{ names }} runs.
    {% if earlier %}CI passed on {{ earlier | short }}, which says nothing of {{ sha | short }}.{% endif %}
stuck:
  title: "{{ names }} has not finished after six hours"
  steps:
    - do: open {{ url | link('it') }}, and run it again.
    - do: if it is no test, list it under `ignore_checks` in `.github/checkpoint.yml`.
    - do: have an admin or maintainer waive it
      command: override
      arguments: "{{ sha }} <reason>"
expected:
  title: "{% if names %}{{ names }}{% else %}CI{% endif %} has not yet reported on {{ sha | short }}"
  message: >-
    {% if earlier %}It passed on {{ earlier | short }}, which says nothing of {{ sha | short }}.{% endif %}
    If nothing reports within two minutes, this will say what to do.
failed:
  title: "{{ names }} failed on {{ sha | short }}"
  message: "{{ url | link('Read the log') }}."
  steps:
    - do: send it back
      ask: "CI failed on {{ sha }}: {{ names }}. Find the cause and fix it."
    - do: "{% if not was_skipped_since %}if the failure is a flake, press **Re-run** on the check.{% endif %}"
    - do: >-
        {% if was_skipped_since %}a later run skipped it, which does not undo a failure. If it is excused, push a commit,
        list it under `ignore_checks` in `.github/checkpoint.yml`, or have an admin or maintainer post{% endif %}
      command: override
      arguments: "{{ sha }} <reason>"
never_started:
  title: "{{ names }} failed before any job began"
  message: GitHub fails a run that is still held when its pull request closes, and one whose workflow it cannot read.
  steps:
    - do: open {{ url | link('the run') }} and press **Re-run**.
    - do: if it shows an error in the workflow, mend that.
held:
  title: CI is held for approval
  message: >-
    GitHub runs no workflow on an agent's commit until a person lets it.
    {% if earlier %}CI passed on {{ earlier | short }}, which says nothing of {{ sha | short }}.{% endif %}
    {% if edits_workflows %}**This pull request changes workflows. Read them first: they will run with this repository's secrets.**{% endif %}
  steps:
    - do: press **Approve and run workflows** below.
cancelled:
  title: "{{ names }} was cancelled on {{ sha | short }}"
  message: A run that did not finish proves nothing.
  steps:
    - do: open {{ url | link('the run') }} and press **Re-run**.
absent:
  title: "{% if names %}{{ names }} has not{% else %}no CI has{% endif %} reported on {{ sha | short }}"
  message: >-
    {% if earlier %}CI passed on {{ earlier | short }}, which says nothing of this commit.{% endif %}
    A path or branch filter may have left it out. The agent's own run is not CI.
  steps:
    - &vouch
      do: test this commit yourself, then vouch for it
      command: approve ci
      arguments: "{{ sha }}"
    - do: get CI to run on it; its result is picked up by itself.
skipped:
  title: "{{ names }} was skipped on {{ sha | short }}"
  message: A skipped or neutral check ran no test, so it is not a pass.
  steps: [*vouch]
skipped_in_draft:
  title: "{{ names }} was skipped while this is a draft"
  message: It may be waiting for the pull request to be ready.
  steps:
    - do: press **Ready for review** below, so that it can run.
    - do: if it is not meant to run, vouch for this commit
      command: approve ci
      arguments: "{{ sha }}"
not_since_draft:
  title: "{{ names }} was skipped in the draft, and has not run since"
  message: A workflow starts on **Ready for review** only if it lists `ready_for_review` among its `types`.
  steps:
    - do: close and reopen this pull request, which starts new runs.
    - do: if it is not meant to run, vouch for this commit
      command: approve ci
      arguments: "{{ sha }}"
    - do: if it never runs on pull requests, list it under `ignore_checks` in `.github/checkpoint.yml`.
stale:
  title: "{{ names }} ran against the earlier base branch"
  message: This now merges into {{ target }}. GitHub starts no new run for that, and a re-run would test the old base again.
  steps:
    - do: close and reopen this pull request, which starts new runs.
    - *vouch
