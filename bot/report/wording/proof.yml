proven:
  title: "Proof: {{ some(ids, count, 3) }} failed on {{ base | short }} and {{ url | link('passed') }} on {{ sha | short }}"
attested:
  title: "Proof: {{ by | names }} says that none is possible"
not_checked:
  title: "Proof: required, and not checked here. `checkpoint prove` tries it"
awaited:
  title: the proof for {{ sha | short }} has yet to arrive
  message: Nobody needs to act until CI has run.
failing:
  title: CI passed, but tests failed in the proof's run
  message: "{{ url | link('Its summary') }} names them."
not_proven:
  title: no test is shown to fail before the change and pass after it
  message: >-
    {% if reason == "failing" %}Tests fail on {{ sha | short }}.
    {% elif reason == "passed_before" %}The tests pass without the change too.
    {% elif reason == "no_code_change" %}Only tests changed.
    {% elif reason == "could_not_load" %}On the base the tests could not import or compile, which does not show the bug.
    {% elif reason == "tests_in_source" %}The tests that failed before are inside changed source files.
    {% elif reason == "flaky" %}Tests gave different results on the same code.
    {% else %}The proof could not be completed: {{ reason | words }}.{% endif %}
    {{ url | link('Its summary') }} says more.
  steps:
    - do: send it back
      ask: >-
        The proof failed on {{ sha }} ({{ reason }}). Add a test that loads on the code before your change, fails an
        assertion there, and passes now. Leave no test failing.
    - &attest
      do: "{% if status == 'blocked' %}if no such proof is possible, say so{% endif %}"
      command: approve proof
      arguments: "{{ sha }}"
missing:
  title: the required proof is missing for {{ sha | short }}
  message: No workflow run on this commit has an artifact named `checkpoint-proof`.
  steps:
    - do: run the proof's workflow again. If there is none, `checkpoint init --proof OWNER/REPO@REF` writes one, to be merged first.
    - *attest
unreadable:
  title: the proof cannot be used
  message: "{{ why_unread(fault, detail) }}"
  steps:
    - do: "{% if status == 'blocked' and fault == 'unreachable' %}try the download again{% endif %}"
      command: recheck
    - do: "{% if status == 'blocked' %}open {{ url | link('the run') }} and press **Re-run all jobs**.{% endif %}"
    - *attest
stale:
  title: the proof is for {% if candidate.startswith(sha) %}another base{% else %}another commit{% endif %}
  message: It compares {{ candidate | short }} with {{ base | short }}.
  steps:
    - do: "{% if status == 'blocked' %}close and reopen this pull request, which starts new runs.{% endif %}"
    - *attest
untrusted:
  title: the proof does not count, as {% if paths %}this pull request changes how it is made{% else %}its workflow cannot be checked{% endif %}
  message: >-
    {% if paths %}It comes from {{ workflow }}, and the change touches {{ paths }}.
    {% else %}{{ workflow }} is not on {{ target }}, uses over 20 local files, or the diff is too large to list.{% endif %}
  steps:
    - do: "{% if status == 'blocked' and paths %}send it back{% endif %}"
      ask: "Revert your changes to {{ paths }}. They belong in a pull request of their own."
    - *attest
