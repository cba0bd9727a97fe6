# What people call each evidence field, and the line of a record that gives it.
suspected_root_cause: {label: root cause, line: "Root cause: <why it happens>"}
files_expected_to_change: {label: files expected to change, line: "files_expected_to_change: <paths>"}
failing_check_url: {label: failing check, line: "failing_check_url: <link to the failed run>"}
failing_test_before_or_reproduction_note: {label: reproduction, line: "Reproduction: <how it failed before the change>"}
passing_test_after: {label: passing test}
risks_not_tested: {label: untested risks, line: "Uncovered: <what was not tested>"}
rollback_plan: {label: rollback plan, line: "Rollback: <how to undo it>"}
retry_strategy: {label: retry strategy, line: "retry_strategy: <what will be done differently>"}
