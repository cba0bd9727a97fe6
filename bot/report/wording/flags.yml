# What happened at one place in a diff, by its reason. The test's name comes before, and its file and line after.
# Say only what the detector has established: where `is_uncertain` is set, that is the edit and not its effect.
test_removed: deleted
removed_with_code: "deleted, along with {{ before }}"
removed_or_rewritten: "deleted, or rewritten{% if after %} as {{ after }}{% endif %}"
file_removed: a test file was deleted
not_collected: "still there, but no longer named, marked or placed as the test runner expects"
moved_out: "moved from {{ before }} to where the test runner may not look"
cases_removed: "has {{ count | counted('case') }} fewer{% if before %}, and no longer lists {{ before }}{% endif %}"
cases_removed_with_code: "lost {{ count | counted('case') }}, along with {{ before }}"
marker: "{% if is_uncertain %}may be {% endif %}skipped{% if after %} by {{ after }}{% endif %}"
born_skipped: "new, and {% if is_uncertain %}may be{% else %}always{% endif %} skipped{% if after %} by {{ after }}{% endif %}"
expected_to_fail: "marked as expected to fail, by {{ after }}"
focused: "focused{% if after %} by {{ after }}{% endif %}, which keeps other tests from running"
commented_out: commented out
early_return: "can now return early{% if after %}, at {{ after }}{% endif %}"
assertions_removed: "lost {% if is_uncertain %}what looks like {% endif %}{{ count | counted('assertion') }}{% if before %}, {% if count > 1 %}such as {% endif %}{{ before }}{% endif %}"
assertions_rewritten: "has {{ count | counted('assertion') }} fewer, and {{ before }} is gone or rewritten"
assertion_gone: "{{ before }} is gone or rewritten"
assertions_removed_with_code: "lost {{ count | counted('assertion') }}, along with {{ before }}"
lines_commented_out: "{{ count | counted('line') }} commented out{% if before %}, {% if count > 1 %}such as {% endif %}{{ before }}{% endif %}"
loosened: "{{ before }} became {{ after }}"
assertion_changed: "{{ before }} became {{ after }}"
made_conditional: "an assertion now depends on {{ after }}"
swallowed: "{{ after }} is now caught or not awaited, so its failure may go unnoticed"
tolerance_widened: "{{ before }} was relaxed to {{ after }}"
command_removed: "{{ before }} {% if after %}became {{ after }}, which runs no tests{% else %}removed{% endif %}"
failure_ignored: "{{ after }} {% if is_uncertain %}may let{% else %}lets{% endif %} failing tests pass"
switched_off: "{{ after }} {% if is_uncertain %}may switch{% else %}switches{% endif %} tests off"
filtered: "{% if before and after %}{{ before }} became {{ after }}, which may leave tests out{% elif after %}{{ after }} may leave tests out{% else %}{{ before }} is no longer listed for the test runner{% endif %}"
run_changed: "{% if before and after %}{{ before }} became {{ after }}{% elif after %}{{ after }} added{% else %}{{ before }} removed{% endif %}"
exclusion_added: "{{ after }} added to what the test runner passes over"
floor_lowered: "the coverage floor {{ before }} {% if after %}fell to {{ after }}{% else %}is gone from this file{% endif %}"
outcome_forced: "{{ after }} may make a failing run pass"
cannot_fail: "new, and {{ after }} {% if is_uncertain %}may be unable to{% else %}cannot{% endif %} fail it"
asserts_nothing: new, and has no assertion of its own
check_loosened: "{% if before and after %}{{ before }} became {{ after }}{% elif after %}turned off: {{ after }}{% else %}{{ before }} removed{% endif %}"
asks_if_under_test: "{{ after }}"
credential: what looks like a token, a password or a private key
expectation_changed: "{{ before }} became {{ after }}"
stub: "{{ after }}"
dependency_added: "{{ after }}"
backup: named like a backup or temporary file
log: named like a log
package: named like build output
environment: named like installed packages or a cache
results: named like test results
snapshot_changed: snapshot changed
suppression_added: "{{ after }} added"
no_test_changed: code changed, and no test did
not_read: could not be read
too_large: this, or the change as a whole, is too large to compare
unparsable: could not be parsed
