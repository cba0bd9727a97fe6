ungated:
  title: This merge group holds no agent's pull request.
passed:
  title: "{{ numbers | numbers }} passed the gate{% if names %}, and {{ names }} passed on the group's commit {{ sha | short }}{% endif %}"
member_pending:
  title: "{{ numbers | numbers }} has not passed the gate yet"
  steps:
    - do: wait.
member_shut:
  title: "{{ numbers | numbers }} no longer passes the gate"
  steps:
    - do: follow Checkpoint's comment there, then add it to the queue again.
ci_absent:
  title: "{% if names %}{{ names }} has not{% else %}no CI has{% endif %} run on the merge group"
  message: If it need not run here, follow Checkpoint's comment on the pull request.
  steps:
    - do: add `merge_group` to the workflow's `on:` triggers, press **Update branch** on the pull request, and queue it again.
ci_skipped:
  title: "{{ names }} was skipped on the merge group"
  message: A skipped check ran no test, so it is not a pass. Checkpoint's comment on the pull request offers more ways past.
  steps:
    - do: if it is a test, let its `if:` admit `merge_group`, press **Update branch** on the pull request, and queue it again.
    - do: if it is for pull requests only, list just the tests under `checks` in `.github/checkpoint.yml`, and queue again.
