right:
  title: "Target: {{ target }} in {{ repository }}"
  routine: true
repository:
  title: wrong repository
  message: The contract names {{ wanted }}, and this is {{ repository }}.
  steps:
    - do: close this pull request, or add this repository to the contract
    - &drop
      do: "{% if drop %}drop that term, which no person confirmed{% endif %}"
      command: approve contract
      arguments: "{{ drop }}"
branch:
  title: wrong target branch
  message: The contract names {{ wanted }}, and this would merge into {{ target }}.
  steps:
    - do: press **Edit** beside the title and choose {{ wanted }} as the base, or change the target in the contract
    - *drop
