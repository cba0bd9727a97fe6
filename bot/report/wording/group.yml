ungated:
  title: This merge group holds no agent's pull request.
passed:
  title: "{{ numbers | numbers }} passed the gate, and {{ names }} passed on the group's commit {{ sha | short }}"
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
  steps:
    - do: add `merge_group` to the workflow's `on:` triggers, then add the pull request to the queue again.
