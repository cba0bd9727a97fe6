second:
  title: "{{ [first] | numbers }} is already doing this task"
  message: A task has one active pull request. The first holds that place until it is closed, rejected or expired.
  steps:
    - do: close whichever of the two you do not want
    - do: say that this one is other work
      command: link
      arguments: "none"
same_id:
  title: "{{ [first] | numbers }} is already doing the task {{ task_id }}"
  message: Both contracts declare that id, and a task has one active pull request.
  steps:
    - do: close whichever of the two you do not want
    - do: if they are different tasks, change the id in this one's contract.
merged:
  title: "{{ [first] | numbers }} has already merged for this task"
  message: Both were open at once, so this one may repeat its work.
  steps:
    - do: close this one if it is no longer needed
    - do: say that it is still wanted
      command: accept
      arguments: "{{ sha }}"
siblings:
  title: "Also part of this task: {{ pulls | map('safe') | list }}"
