exists:
  title: "Candidate: {{ sha | short }} changes {{ count | counted('file') }}"
  routine: true
empty:
  title: no commit exists
  message: The branch holds no change to {{ target }}, so there is nothing to test or to merge.
  steps:
    - do: send it back
      ask: "This pull request changes nothing. Make the change, or say why none is needed."
    - do: close this pull request
