descends:
  title: "Ancestry: built on the declared base {{ base | short }}"
  routine: true
unrelated:
  title: not built on the declared base
  message: "{{ sha | short }} does not descend from {{ base | short }}. It branched from {{ actual | short }}."
  steps:
    - do: send it back
      ask: "Merge commit {{ base }} into this branch and run the tests again."
    - &correct
      do: correct the base in the contract
    - &drop
      do: "{% if drop %}drop that term, which no person confirmed{% endif %}"
      command: approve contract
      arguments: "{{ drop }}"
unknown:
  title: the declared base is no commit here
  message: The contract's base {{ base }} is not in this repository. This branch started from {{ actual[:12] }}.
  steps: [*correct, *drop]
