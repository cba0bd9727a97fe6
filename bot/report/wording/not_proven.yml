# Why `checkpoint prove` proved nothing, and what to do next. The terminal, the job summary and the comment share these.
passed_before:
  why: the new tests pass without the change
  next: Add a test that calls the changed code, and fails without it.
only_types:
  why: only types changed, which running the tests cannot show
  next: See that CI checks the types, as tsc does.
hollow:
  why: the tests that failed before run none of the changed code
  next: Call the changed code and check what it does. Its text, its names and its files show nothing.
failing:
  why: tests fail on the candidate
  next: Fix them. If they only lack a build, give --setup.
no_code_change:
  why: no code changed
  next: If that is a surprise, commit the change, or check --target.
no_tests:
  why: no test was run for the change
  next: Add a test, or name existing ones with --tests.
could_not_load:
  why: the tests cannot load on the base, and none failed when a new function was emptied
  next: Add a test that calls only what the base has. Name a new helper or data file with --tests.
tests_in_source:
  why: the tests that failed before are inside changed source files, so the base ran its own version
  next: Put a test in a test file. If such a file holds only tests, name it with --tests.
flaky:
  why: tests gave different results on the same code
  next: Make them steady.
no_runner:
  why: the test runner is not pytest, Vitest, Jest, node:test or go test
  next: Give the test command in --run, and the JUnit XML or TRX that it writes in --report.
cannot_run:
  why: the tests cannot run here
  next: They run in a fresh checkout. Install or build what they need with --setup.
setup_failed:
  why: the set-up failed
  next: It must work on both commits.
timed_out:
  why: the tests ran out of time
  next: If a test hangs, give it a time limit of its own. If the tests are only slow, raise --timeout.
no_report:
  why: the run wrote no report
  next: Install the runner and the project's dependencies, or give --setup. With --run, see that --report matches.
unreadable_report:
  why: a report cannot be read
  next: checkpoint lint shows how it is read.
exit_mismatch:
  why: the report and the exit status disagree
  next: The command must fail when a test fails, and only then. --verbose shows its output.
