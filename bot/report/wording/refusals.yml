# The reply to a command that granted nothing. The command that would have worked follows it, in a fence.
help: |-
  Anyone with write access can post these, each at the start of a line:
  {{ usage | fenced }}
mistake: "Nothing was done. {{ details[0] | prose }} Try:"
not_a_person: >-
  Nothing was done: {{ by | names }} is not a person with write access here, or posted through an agent's App.
  Someone who is can post:
broken_policy: >-
  Nothing was done: `.github/checkpoint.yml` cannot be read, and no earlier version says who may decide this.
  An admin or maintainer can still `override`. Otherwise fix the file on the default branch, then post:
edited: "Nothing was done: a command counts only in a new comment, as others can edit an old one. Post it again:"
not_an_owner: "Nothing was done: only {{ details }} or an admin can decide this. Ask one of them to post that command."
not_a_maintainer: "Nothing was done: only an admin or a maintainer can override. One of them can post:"
self_accept: "Nothing was done: the policy does not let whoever started a task accept it. Someone else can post:"
stale_sha: "Nothing was done: {{ details[0] }} is no longer the head. Read what changed in {{ details[1] }}, then post:"
unknown_sha: "Nothing was done: {{ details[0] }} is not this pull request's head, which is {{ details[1] }}. Post:"
ambiguous_sha: "Nothing was done: more than one of this pull request's heads starts with {{ details[0] }}. For the current one, post:"
needs_sha: "Nothing was done: a protected or forbidden file is allowed for the content it has at one commit. Post:"
no_such_file: >-
  Nothing was done: this pull request does not change {{ details }}. A name in double quotes is one exact file;
  write a pattern without them.
no_such_issue: "Nothing was done: {{ details[0] }} is not an issue that this installation can read. Try:"
no_such_checkpoint: "Nothing was done: no checkpoint called {{ details[0] }} needs its own approval here. You may want:"
no_such_contract: "Nothing was done: {{ details[0] }} is no version of this task's contract. For the latest, post:"
ci_failed: >-
  Nothing was done: `approve ci` stands in for a check that did not run, never for one that failed.
  Fix the failure or re-run the check.
not_on_issue: "Nothing was done: that command is about one pull request, so post it on the pull request:"
not_in_this_repository: >-
  Nothing was done: `allow` holds in the repository where it is posted, and this task's work is in another.
  Post it on the pull request:
ci_unfinished: >-
  Nothing was done: `approve ci` stands in for a check that never ran, and this CI has yet to finish.
  Let it run, or have an admin or maintainer `override`.
not_a_task: >-
  Nothing was done: this is a person's pull request. Checkpoint holds only an agent's changes to protected files in it,
  so use a review to ask for changes.
deploy_on_open_pull: >-
  Nothing was done: on an open pull request, a command is about that pull request.
  Decide a deploy on a merged pull request, or on an issue.
no_such_environment: "Nothing was done: `.github/checkpoint.yml` guards no environment called {{ details[0] }}."
stale_deploy: >-
  Nothing was done: {{ details[0] }} does not name a commit that is waiting to deploy to {{ details[1] }}.
  {% if details[2:] %}Read what {{ details[2] }} would deploy, then post:{% endif %}
no_such_commit: "Nothing was done: {{ details[0] }} does not name one commit of this repository."
deploy_without_a_policy: >-
  Nothing was done: `.github/checkpoint.yml` cannot be read, and no earlier version says who may decide a deploy.
  Fix the file on the default branch, then post:
deploy_mistake: "Nothing was done: a decision on a deploy names its environment and at least 7 digits of its commit. Try:"
