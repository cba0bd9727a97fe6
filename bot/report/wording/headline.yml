# The first line of the comment and the title of the check. `first` is the title of the first finding that holds.
failed: "❌ Blocked: {{ first | safe }}{% if more %} (and {{ more | counted('other problem') }}){% endif %}"
blocked: "🛑 Blocked: {{ first | safe }}{% if more %} (and {{ more | counted('other problem') }}){% endif %}"
waiting: "⏳ Waiting: {{ first | safe }}"
overridden: "⚠️ Overridden by {{ override.by.login | names }}"
passed: >-
  ✅ {% if "gate.not_an_agent" in codes or "group.ungated" in codes %}Not an agent task{% if "contract.proposed_policy_broken" in codes %}, but its policy file has errors{% endif %}
  {% elif "group.passed" in codes %}Ready to merge
  {% elif assisted %}The agent's protected changes are allowed
  {% elif "approval.accept_given" in codes %}Accepted
  {% else %}Ready for review{% endif %}
