conflict_markers:
  title: conflict markers left in {{ paths | counted('file') }}
  message: "{{ paths }}."
  steps:
    - do: send it back
      ask: "Resolve the conflict markers left in {{ paths }}."
    - do: if they are meant to be there, allow them
      command: allow
      arguments: "{{ sha }} {{ paths | files }}"
tests_deleted:
  title: "Tests deleted: {{ paths }}"
tests_skipped:
  title: "Skip markers added: {{ paths }}"
test_config:
  title: "Test configuration changed: {{ paths }}"
whitespace:
  title: "Trailing whitespace added: {{ paths }}"
