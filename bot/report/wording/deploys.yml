# What is said of a deploy: in its status, in the call to its approver, on its page and by `checkpoint deploy`.
headline:
  nobody_needed: "Approved: nothing since {{ since | short }} needs a person."
  unchanged: "Approved: this commit is already live."
  rollback: "Approved: a rollback from {{ since | short }}, which ships nothing new."
  approved: Approved by {{ by | names }}.
  rejected: Refused by {{ by | names }}. To deploy it after all, approve it and re-run the job.
  needs_a_person: "Held: a person must approve deploying {{ sha | short }} to {{ environment }}."
  unknown: "Waiting: it is not yet known what this deploy holds. That usually takes a few seconds."
  unguarded: >-
    Held: `.github/checkpoint.yml` does not name {{ environment }}. Add it under `environments`, or turn Checkpoint's
    rule off for it.
  broken_policy: "Held: `.github/checkpoint.yml` cannot be read. Fix it on the default branch."
observed: "Approved, as Checkpoint only observes. Enforcing, it would have said:"
hold:
  irreversible: is of class `irreversible`
  forbids_deploy: has a contract that forbids `production_deploy` without a new approval
  bypassed: was merged while its gate was not green
  overridden: was merged by an override
  damaged: has a damaged record
  unrecorded: is merged, but Checkpoint has yet to record how
  unexplained: came by no pull request or push that GitHub shows
  pushed: is an agent's work, and came by no merged pull request
  first: >-
    No earlier deploy is known, so there is no range to check. Approve this one, or set `since` for the environment in
    `.github/checkpoint.yml`
  too_many: brings more agents' pull requests than can be checked
  halfway: was unfinished at this commit, so this would roll back to an agent's work that no gate passed
  overtaken: >-
    A newer commit, {{ since | short }}, went live while this one was held. Approving would roll back to this
    one. If nobody wants that, cancel the run
  too_long: Over {{ most }} commits have come since {{ since | short }}, which is too many to check
  incomparable: GitHub cannot compare this commit with {{ since | short }}, where the range begins
plan: "Rollback plan ({{ proof | prose }}): {{ rollback_plan | prose(limit) }}"
no_plan: No rollback plan was given.
ask: >-
  {{ who }} can post one of these {% if place %}on #{{ place | string | safe }}{% else %}on any issue or merged pull
  request{% endif %}:
