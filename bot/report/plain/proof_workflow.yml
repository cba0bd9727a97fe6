# Shows that a pull request's tests fail on the base's code and pass on its own.
name: Checkpoint proof

on: pull_request

# This job runs the pull request's code. Give it no secrets, and no token that can write.
permissions:
  contents: read

concurrency:
  group: checkpoint-proof-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  proof:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false

      # Set up your language here, as your CI does.

      # These commands are for pytest. Put in your own, and select few tests: they run six times.
      - uses: OWNER/checkpoint@COMMIT
        with:
          setup: pip install -e . pytest
          run: pytest --junitxml=report.xml
          report: report.xml
