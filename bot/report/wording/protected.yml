untouched:
  title: "Protected paths: none changed"
  routine: true
allowed:
  title: "Guarded files: {{ by | names }} allowed {{ paths }}{% if carried %}, unchanged since {{ carried | short }} and so carried over{% endif %}"
path:
  title: "{{ paths | counted('protected file') }} changed"
  message: >-
    {{ sized(paths) }}. Files like {% if paths | length > 1 %}these{% else %}this{% endif %} steer CI, agents or access, so an agent's change needs a person's approval.
    {% if allowed_at %}It was allowed at {{ allowed_at | short }}, and has changed since.{% endif %}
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
  steps: *steps
