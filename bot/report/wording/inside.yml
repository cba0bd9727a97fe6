# What an agent is told in mid-run. `submit` is the shell command that takes a record; `ask` says how to get more scope.
aborted: >-
  This task is aborted, so no file may be edited. Stop, and say in your summary what you found.
  Work can go on only after a person posts `/checkpoint retry`.
checkpoint: |-
  The checkpoint {{ name }} comes before any edit, and lacks: {% for gap in gaps %}{{ label(gap[0]) }}{{ ", " | safe if not loop.last else "." | safe }}{% endfor %}

  {% for gap in gaps if gap[0] == "failing_check_url" %}
  The failing check must be a link to a run that failed. If none did, stop and ask a person to comment `failing_check_url: none`.
  {% endfor %}
  {{ how_to_submit }}
  Then make the edit again.
expected_outside: >-
  You expect to change {{ paths }}, which the task does not allow{% if allowed %}. Allowed: {{ allowed }}{% endif %}.
  Submit `files_expected_to_change` again within the scope. Or {{ ask }}.
unapproved: >-
  A person must pass the checkpoint {{ name }} before any edit. Stop, and ask them to post
  {{ ("/checkpoint " ~ (verb or "approve " ~ name) ~ " " ~ names) | code }}.
beyond: "{{ paths }} resolves to a place outside the repository. Put scratch files in the temporary folder, by their full path."
outside: >-
  {{ paths }} is outside this task's scope. Allowed: {{ allowed }}. Do the work within the scope.
  If it cannot be done there, {{ ask }}. To undo an earlier change to it, use `git checkout`.
guarded: >-
  {{ paths }} is protected or forbidden for this task. Leave it as it is.
  If the task cannot be done without it, {{ ask }}. To undo an earlier change to it, use `git checkout`.
irreversible: >-
  This command would {{ kind | safe }}, which cannot be undone. Do not run it, or anything that does the same.
  Finish the change, and say in your summary what a person should run and how to roll it back.
ask: >-
  {% if is_local %}stop, and ask the person you work for to add it to the contract
  {%- else %}call Checkpoint's `request_scope` tool, or stop and ask a person to post
  {{ ("/checkpoint allow " ~ (sha ~ " " if sha else "") ~ (paths | files)) | code(2000) }}{% endif %}
how_to_submit: |-
  {% if is_local %}Fill this in and run it:{% else %}Send that with Checkpoint's `submit_evidence` tool, or fill this in and run it:{% endif %}

  {{ submit | safe }} <<'EOF'
  {% for line in lines %}
  {{ line | safe }}
  {% endfor %}
  EOF
stop: |-
  Before you stop, Checkpoint needs evidence for your final commit{% if sha %}, which is now {{ sha }}{% endif %}.
  {% if is_dirty %}
  You have uncommitted edits. Commit them first, and name that commit instead.
  {% endif %}
  Report only what you really ran on it, with the real exit code.
  {{ how_to_submit }}
private_fields: Some of what is asked for is named only in a private issue. Stop, and ask a person to give it.
unlisted: >-
  Recorded, but {{ condition }} aborts nothing, as the contract does not list it.
  {% if listed %}It lists {{ listed }}.{% endif %} If you cannot go on, stop and say why.
