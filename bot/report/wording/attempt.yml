ended:
  title: "Attempt: finished"
  routine: true
running:
  title: the agent is working
  message: Nobody needs to act until it asks for a review. If it has already stopped, {% if is_draft %}press **Ready for review**{% else %}request a review yourself{% endif %}.
failed:
  title: the agent's run ended in an error
  message: "What it pushed may be unfinished.{% if log %} {{ log | link('Read its log') }}.{% endif %}"
  steps:
    - do: start a new run
      ask: "Your last run ended in an error. Carry on from where it stopped."
    - do: judge the work as it stands
      command: retry
