sent:
  title: "{% if by %}{{ by | names }} sent it back to the agent{% else %}sent back to the agent{% endif %}"
  message: Nobody needs to do anything yet. You will be called when it is ready, or if the agent does not start in ten minutes.
history:
  title: "Sent back {% if count == 1 %}once{% elif count == 2 %}twice{% else %}{{ count | safe }} times{% endif %}{% if found %}: it had {{ had(found) }}{% endif %}."
mended:
  title: The agent has done what it was sent back for
settled:
  title: The agent has nothing more to do
  routine: true
stopped:
  title: The agent was asked to mend this, and its attempt was cut short
held:
  title: The agent has pushed, and CI needs a person to start it
unchanged:
  title: The agent was asked to mend this, and changed nothing. Read its answer
came_back:
  title: The agent was asked to mend this, and the same finding came back
no_more:
  title: The agent has answered, and something else needs mending
not_started:
  title: The agent was asked to mend this, and did not start in ten minutes
refused:
  title: Checkpoint's token could not send this to the agent. An admin can run `checkpoint doctor` to see why
