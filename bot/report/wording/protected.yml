untouched:
  title: "Protected paths: none changed"
  routine: true
allowed:
  title: "Guarded files: {{ by | names }} allowed {{ paths }}{% if carried %}, unchanged since {{ carried | short }} and so carried over{% endif %}"
changed:
  title: "{{ paths | counted('file') }} changed that {% if paths | length > 1 %}steer{% else %}steers{% endif %} CI or agents"
  message: &changes |-
    {% for change in changes[:5] %}
    {% set edit = change.edit %}
    - {% if not edit %}{{ sized([change.path]) }}
    {% elif not edit.is_readable %}{{ change.path }} cannot be read as a workflow
    {% elif edit.gains %}{{ change.path }} {% if edit.is_new %}is new, with{% else %}gains{% endif %} {% for gain in edit.gains[:4] %}the {{ gain.kind | safe }} {{ gain.name }}{% if gain.loosened_in %} (under a looser condition, in {{ gain.loosened_in }}){% endif %}{% if not loop.last %}, {% endif %}{% endfor %}{% if edit.gains[4:] %} and {{ edit.gains[4:] | length }} more{% endif %}

    {% elif edit.bumps %}{{ change.path }}: {% for action, old, new in edit.bumps[:3] %}{{ action }} from {{ old[:12] }} to {{ new[:12] }}{% if not loop.last %}, {% endif %}{% endfor %}{% if edit.bumps[3:] %} and {{ edit.bumps[3:] | length }} more{% endif %}

    {% else %}{{ sized([change.path]) }}: {% if edit.jobs %}the job{% if edit.jobs[1:] %}s{% endif %} {{ edit.jobs }}{% if edit.keys %}, and {% endif %}{% endif %}{% if edit.keys %}the {{ edit.keys }} setting{% if edit.keys[1:] %}s{% endif %}{% elif not edit.jobs %}only comments or layout{% endif %}

    {% endif %}
    {% endfor %}
    {% if changes[5:] %}
    - and {{ changes[5:] | length }} more
    {% endif %}
    {% if allowed_at %}
    - It was allowed at {{ allowed_at | short }}, and has changed since.
    {% endif %}
    {% if unable %}
    - An admin must decide, as CODEOWNERS names only {{ unable }}, with no write access or no such team.
    {% endif %}
  steps:
    - do: "{% if offers_allow %}allow it{% endif %}"
      command: allow
      arguments: "{{ sha }} {{ paths | files }}"
path:
  title: "{{ paths | counted('protected file') }} changed"
  message: *changes
  steps: &steps
    - do: "read the change, then allow {% if paths | length > 50 %}the first 50 files, or name their folders instead{% else %}it{% endif %}"
      command: allow
      arguments: "{{ sha }} {{ paths | files }}"
    - do: send it back
      ask: "Revert your changes to {{ paths }}."
surface:
  title: "{{ paths | counted('file') }} changed in {{ surface }}"
  message: >-
    {{ sized(paths) }}. That surface needs a new approval.
    {% if allowed_at %}It was allowed at {{ allowed_at | short }}, and has changed since.{% endif %}
    {% if unable %}An admin must decide, as CODEOWNERS names only {{ unable }}, with no write access or no such team.{% endif %}
  steps: *steps
