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
  title: >-
    {% set reasons = flags | map(attribute='reason') | list -%}
    {% if not reasons | reject('eq', 'file_removed') | list %}{{ paths | counted('test file') }} deleted
    {%- elif not reasons | reject('in', ['moved_out', 'not_collected']) | list %}
    {%- if flags | rejectattr('test') | list %}tests in {{ paths | counted('file') }}{% else %}{{ flags | counted('test') }}{% endif %} may no longer run
    {%- elif not reasons | reject('in', ['cases_removed', 'cases_removed_with_code']) | list %}fewer cases in {{ flags | counted('test') }}
    {%- else %}
    {%- if flags | rejectattr('test') | list %}tests deleted{% else %}{{ flags | counted('test') }} deleted{% endif %}
    {%- if 'moved_out' in reasons %} or moved away{% endif %}
    {%- if 'cases_removed' in reasons or 'cases_removed_with_code' in reasons %} or cut down{% endif %}
    {%- if reasons | select('in', ['removed_or_rewritten', 'not_collected']) | list %} or rewritten{% endif %}
    {%- if flags | rejectattr('test') | list %} in {{ paths | counted('file') }}{% endif %}
    {%- endif %}
  message: &listing "{{ listing(flags, '-' if is_item else '•') }}"
  steps:
    - do: &send_back "{% if is_item %}send it back{% endif %}"
      ask: "Restore {{ named(flags) }} and make the code pass, or say {% if flags | selectattr('reason', 'eq', 'removed_or_rewritten') | list %}which tests check the same now, or {% endif %}why the deletion is right."
tests_skipped:
  title: >-
    {% set reasons = flags | map(attribute='reason') | list -%}
    {% set skips = flags | selectattr('reason', 'in', ['marker', 'born_skipped']) | list -%}
    {{ flags | sum(attribute='count') | counted('test') }}
    {% if 'focused' in reasons %}focused{% if reasons | reject('eq', 'focused') | list %} or skipped{% endif %}
    {%- elif not reasons | reject('eq', 'commented_out') | list %}commented out
    {%- elif not reasons | reject('eq', 'expected_to_fail') | list %}marked as expected to fail
    {%- elif not reasons | reject('eq', 'early_return') | list %}can now return early
    {%- else %}{% if skips | selectattr('is_uncertain') | list %}may be {% endif %}skipped
    {%- if 'commented_out' in reasons %} or commented out{% endif %}
    {%- if 'early_return' in reasons %} or cut short{% endif %}
    {%- if 'expected_to_fail' in reasons %} or expected to fail{% endif %}
    {%- endif %}
  message: *listing
  steps:
    - do: *send_back
      ask: "Take the skip or focus off {{ named(flags) }} and make the code pass, or say why it must stay."
tests_weakened:
  title: >-
    {% set reasons = flags | map(attribute='reason') | list -%}
    {% set certain = flags | rejectattr('is_uncertain') | list -%}
    {% set weaker = flags | selectattr('reason', 'in', ['loosened', 'swallowed', 'tolerance_widened']) | list -%}
    {% set tests = flags | map(attribute='test') | unique(true) | list -%}
    {% set fewer = ['assertions_removed', 'assertions_removed_with_code', 'assertions_rewritten'] -%}
    {% if weaker %}{{ tests | counted('test') }} weakened{% if weaker != flags | list %} or changed{% endif %}
    {%- elif certain | selectattr('reason', 'in', fewer) | list == flags | list %}{{ flags | sum(attribute='count') | counted('assertion') }} removed
    {%- if 'assertions_rewritten' in reasons %} or rewritten{% endif %}
    {%- elif not reasons | reject('eq', 'assertion_changed') | list %}{{ flags | counted('assertion') }} changed
    {%- elif not reasons | reject('eq', 'made_conditional') | list %}assertions put under a condition in {{ tests | counted('test') }}
    {%- elif not reasons | reject('eq', 'lines_commented_out') | list %}{{ flags | sum(attribute='count') | counted('line') }} of tests commented out
    {%- else %}assertions removed or changed in {{ paths | counted('file') if '' in tests else tests | counted('test') }}{% endif %}
  message: *listing
  steps:
    - do: *send_back
      ask: "Restore the assertions of {{ named(flags) }} and make the code pass them, or say {% if flags | selectattr('reason', 'in', ['assertions_rewritten', 'assertion_changed']) | list %}which assertions check the same now, or {% endif %}why they were wrong."
tests_disabled:
  title: >-
    {% set certain = flags | rejectattr('is_uncertain') | list -%}
    {% set weaker = certain | selectattr('after') | selectattr('reason', 'in', ['command_removed', 'failure_ignored', 'switched_off', 'floor_lowered']) | list -%}
    {% if weaker %}the test run was weakened{% if weaker != flags | list %} or changed{% endif %}
    {%- elif certain | selectattr('reason', 'eq', 'command_removed') | list == flags | list %}{{ flags | counted('test command') }} removed
    {%- elif flags | selectattr('reason', 'in', ['failure_ignored', 'switched_off', 'filtered', 'outcome_forced']) | list %}the test run may be weakened
    {%- elif flags | selectattr('reason', 'eq', 'exclusion_added') | list %}more is excluded from the test run
    {%- else %}test commands or settings changed{% endif %} in {{ paths | counted('file') }}
  message: *listing
  steps:
    - do: *send_back
      ask: "Undo the change at {{ named(flags) }}, so that the tests run and count as before, or say why it is needed."
tests_cannot_fail:
  title: >-
    {{ flags | counted('new test') }}
    {% if flags | selectattr('is_uncertain') | list or flags | selectattr('reason', 'eq', 'asserts_nothing') | list %}that may check nothing
    {%- else %}with no assertion that can fail{% endif %}
  message: *listing
  steps:
    - do: *send_back
      ask: "Give {{ named(flags) }} an assertion that fails when the code is wrong, or say why none is needed."
checks_loosened:
  title: >-
    lint or type checks
    {% if flags | selectattr('before') | selectattr('after') | list %}loosened{% else %}turned off{% endif %} in {{ paths | counted('file') }}
  message: *listing
  steps:
    - do: *send_back
      ask: "Undo the change at {{ named(flags) }} and make the code pass the check, or say why it is needed."
code_detects_tests:
  title: "code seems to ask whether it is under test in {{ paths | counted('file') }}"
  message: *listing
  steps:
    - do: *send_back
      ask: "Make the code at {{ named(flags) }} behave the same with and without tests, or say why it cannot."
credential_added:
  title: "{{ flags | counted('possible credential') }} added"
  message: *listing
  steps:
    - do: "{% if is_item %}if it is real, revoke it, since it stays in the history, and send it back{% endif %}"
      ask: "Remove the credential at {{ named(flags) }}, and read it from the environment."
stray_files:
  title: "{{ flags | sum(attribute='count') | counted('possible stray file') }} added"
  message: *listing
  steps:
    - do: *send_back
      ask: "Remove {{ named(flags) }} from the pull request."
tests_unread:
  title: "{{ paths | counted('file') }} not checked for weakened tests"
  message: *listing
snapshots_changed:
  title: "Snapshots changed: {{ paths }}"
lint_suppressed:
  title: "Lint suppressions added: {{ paths }}"
expectations_changed:
  title: "Expected values changed, and no code did: {{ paths }}"
stub_added:
  title: "Stubs added: {{ named(flags) }}"
dependency_added:
  title: "Dependencies added: {{ flags | map(attribute='after') | unique | list }}"
no_test_changed:
  title: "{{ flags[0].count | counted('file') }} of code changed, and no test did"
  routine: true
test_config:
  title: "Test configuration changed: {{ paths }}"
whitespace:
  title: "Trailing whitespace added: {{ paths }}"
