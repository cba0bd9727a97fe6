optional: [earlier, edits_workflows, is_for_tests, is_last, is_listed]
passed:
  title: "CI: {{ names }} passed on {{ sha | short }}{% if not is_named %}; the policy lists no checks{% endif %}"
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
    {% if is_last and not is_listed %}If it waits for a person, or for all other checks and so for this one,
    list it under `ignore_checks` in `.github/checkpoint.yml`.{% endif %}
may_be_waiting:
  title: "{{ names }} has not finished on {{ sha | short }}"
  message: >-
    It may be waiting for a person, or for this very check. {{ url | link('Its page') }} will say.
    If it is no test, {% if is_listed %}take it off the `checks` that must pass{% else %}list it under `ignore_checks`
    in `.github/checkpoint.yml`{% endif %}.
awaits_environment:
  title: "{{ names }} is waiting for an environment's approval"
  message: It starts once the environment's reviewers, timer and other rules let it.
  steps:
    - do: have one of its reviewers open {{ url | link('the run') }} and press **Review deployments**.
    - &ignore
      do: >-
        if it is no test, {% if is_listed %}take it off the `checks` that must pass{% else %}list it under
        `ignore_checks` in `.github/checkpoint.yml`{% endif %}.
stuck:
  title: "{{ names }} has not finished after six hours"
  steps:
    - do: open {{ url | link('it') }}, and run it again.
    - *ignore
    - do: have an admin or maintainer waive it
      command: override
      arguments: "{{ sha }} <reason>"
expected:
  title: "{% if names %}{{ names }}{% elif is_for_tests %}a test{% else %}CI{% endif %} has not yet reported on {{ sha | short }}"
  message: >-
    {% if earlier %}It passed on {{ earlier | short }}, which says nothing of {{ sha | short }}.{% endif %}
    If nothing reports within two minutes, this will say what to do.
untested:
  title: no test is known to have passed on {{ sha | short }}
  message: >-
    {% if earlier %}{{ earlier }} ran only on an earlier commit.{% endif %}
    {{ passed }} passed, but ran no test that had to pass. If that is all the CI that you want, name it under `checks` in
    `.github/checkpoint.yml`.
failure_ignored:
  title: "{{ names }} passed, but a step that runs its tests failed"
  message: The step has `continue-on-error`. {{ url | link('Read the log') }}.
allowed_to_fail:
  title: "{{ names }} passed, but would have even if its tests failed"
  message: >-
    {{ url | link('Read the log') }} to see how they went. To make them count, take `continue-on-error`, `|| true` or the
    like off the step that runs them.
failed:
  title: "{{ names }} failed on {{ sha | short }}"
  message: "{% if failing and failing.count %}Failing: {{ some(failing.ids, failing.count) }}. {% endif %}{% if url %}{{ url | link('Read the log') }}.{% endif %}"
  steps:
    - do: send it back
      ask: "CI failed on {{ sha }}: {{ names }}. {% if failing and failing.count %}These tests fail: {{ some(failing.ids, failing.count, 10) }}. {% endif %}Find the cause and fix it."
    - do: "{% if not was_skipped_since %}if the failure is a flake, press **Re-run** on the check.{% endif %}"
    - &ignore_a_stranger
      do: >-
        {% if may_be_no_test and not is_listed %}if it is no test, list it under `ignore_checks` in
        `.github/checkpoint.yml`.{% endif %}
    - &skipped_since
      do: >-
        {% if was_skipped_since %}a later run skipped it, which does not undo a failure. If it is excused, push a commit,
        list it under `ignore_checks` in `.github/checkpoint.yml`, or have an admin or maintainer post{% endif %}
      command: override
      arguments: "{{ sha }} <reason>"
refused:
  title: "{{ names }} failed on {{ sha | short }}, and may need a person"
  message: It does not look like a test, so it is not counted against the agent.
  steps:
    - do: >-
        {% if not was_skipped_since %}open {{ url | link('it') }} and do what it asks. Then press **Re-run**, unless it
        runs again by itself.{% endif %}
    - *skipped_since
    - *ignore
    - do: if it is about the change, send it back
      ask: "{{ names }} failed on {{ sha }}. Find the cause and fix it."
owed:
  title: "{{ names }} failed on {{ failed_on | short }}, and has not passed since"
  message: It did not run on {{ sha | short }}. A path filter or `[skip ci]` may have left it out.
  steps:
    - do: test this commit yourself, then vouch for it
      command: approve ci
      arguments: "{{ sha }}"
    - do: get it to run on this commit; its result is picked up by itself.
    - *ignore
unbacked:
  title: "{{ names }} passed on {{ sha | short }}, but ran no step"
  message: Any workflow can post a check of any name, and no job that passed is known to stand behind this one.
  steps:
    - do: test this commit yourself, then vouch for it
      command: approve ci
      arguments: "{{ sha }}"
    - do: if it is a test report, name the job that runs the tests under `checks` in its place.
never_started:
  title: "{{ names }} failed before any job began"
  message: >-
    GitHub fails a run that is still held when its pull request closes, one whose workflow it cannot read, and a job that
    billing or an environment's reviewer stops.
  steps:
    - do: open {{ url | link('the run') }} and press **Re-run**.
    - do: if it shows an error in the workflow or in billing, mend that first.
    - *ignore_a_stranger
held:
  title: CI is held for approval
  message: >-
    GitHub runs no workflow on an agent's commit until a person lets it.
    {% if earlier %}CI passed on {{ earlier | short }}, which says nothing of {{ sha | short }}.{% endif %}
    {% if edits_workflows %}**This pull request changes workflows. Read them first: they will run with this repository's secrets.**{% endif %}
  steps:
    - do: press **Approve and run workflows** on the pull request.
cancelled:
  title: "{{ names }} was cancelled on {{ sha | short }}"
  message: A run that did not finish proves nothing.
  steps:
    - do: open {{ url | link('the run') }} and press **Re-run**.
    - *ignore_a_stranger
absent:
  title: "{% if names %}{{ names }} has not{% else %}no CI has{% endif %} reported on {{ sha | short }}"
  message: >-
    {% if earlier %}CI passed on {{ earlier | short }}, which says nothing of this commit.{% endif %}
    {% if passed %}{{ passed }} passed, but does not look like a test.{% endif %}
    A path or branch filter may have left {% if passed %}CI{% else %}it{% endif %} out. The agent's own run is not CI.
  steps:
    - &vouch
      do: test this commit yourself, then vouch for it
      command: approve ci
      arguments: "{{ sha }}"
    - do: get CI to run on it; its result is picked up by itself.
    - do: "{% if passed %}if {{ passed }} is your CI, name it under `checks` in `.github/checkpoint.yml`.{% endif %}"
skipped:
  title: "{{ names }} was skipped on {{ sha | short }}"
  message: A skipped or neutral check ran no test, so it is not a pass.
  steps: [*vouch]
skipped_in_draft:
  title: "{{ names }} was skipped while this is a draft"
  message: It may be waiting for the pull request to be ready.
  steps:
    - do: press **Ready for review** on the pull request, so that it can run.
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
not_in_queue:
  title: "{% if names %}{{ names }} did not run{% else %}no CI ran{% endif %} in the merge queue"
  message: The merge group cannot pass without it. After any of these steps, add this pull request to the queue again.
  steps:
    - do: if it need not run there, vouch for this commit
      command: approve ci
      arguments: "{{ sha }}"
    - do: >-
        {% if names %}if it is for pull requests only, {% if is_listed %}take it off the `checks` that must
        pass{% else %}list it under `ignore_checks` in `.github/checkpoint.yml`{% endif %}.{% endif %}
    - do: if it is a test, let its workflow's `on:` and its `if:` admit `merge_group`, then press **Update branch**.
excused_in_queue:
  title: "Merge queue: {{ by | names }} excused {% if names %}{{ names }}{% else %}CI{% endif %} from running there"
failed_in_queue:
  title: "{{ names }} failed in the merge queue, on this change together with those ahead of it"
