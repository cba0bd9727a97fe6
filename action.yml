name: Checkpoint
description: Shows that a pull request's tests fail on the base's code and pass on its own, and checks its contract.
branding:
  icon: check-circle
  color: green

inputs:
  run:
    description: The command that runs the tests and writes a report. It executes the pull request's code.
    required: true
  report:
    description: The JUnit XML, TRX or go test -json that the command writes. A glob.
    required: true
  setup:
    description: A command that installs or builds, in each fresh checkout.
    default: ""
  tests:
    description: More paths that are tests or their data, one pattern on each line.
    default: ""
  target:
    description: What the change would be merged into. By default, the pull request's base branch.
    default: ""
  working-directory:
    description: The folder of the repository to run the commands in.
    default: .
  runs:
    description: How many times to run the tests on each side.
    default: "3"
  timeout:
    description: Seconds that each command may take.
    default: "1800"
  require-proof:
    description: Fail the job unless the change is proven.
    default: "false"
  require-verify:
    description: Fail the job if a rule blocks the change.
    default: "false"

outputs:
  proven:
    description: true if a test failed before and passes now, and none fails now.
    value: ${{ steps.prove.outputs.proven }}
  verified:
    description: true if every rule that can be checked without the App is met.
    value: ${{ steps.prove.outputs.verified }}

runs:
  using: composite
  steps:
    # The job's own Python stays the one that runs the tests.
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.12"
        update-environment: false

    # With -I, Python imports nothing from the pull request's files.
    - id: install
      name: Install Checkpoint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        folder="$(mktemp -d "$RUNNER_TEMP/checkpoint.XXXXXX")"
        "$PYTHON" -I -m venv "$folder/venv"
        "$folder/venv/bin/python" -I -m pip install --quiet --disable-pip-version-check --no-compile \
          --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH"
        echo "folder=$folder" >> "$GITHUB_OUTPUT"

    - id: prove
      name: Verify and prove
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CHECKPOINT_FOLDER: ${{ steps.install.outputs.folder }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_REPORT: ${{ inputs.report }}
        INPUT_SETUP: ${{ inputs.setup }}
        INPUT_TESTS: ${{ inputs.tests }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_RUNS: ${{ inputs.runs }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_REQUIRE_PROOF: ${{ inputs.require-proof }}
        INPUT_REQUIRE_VERIFY: ${{ inputs.require-verify }}
      run: exec "$CHECKPOINT_FOLDER/venv/bin/python" -I -m bot.cli.prove.action

    # The output is set only once proof.json is written, whatever it says.
    - name: Upload the proof
      if: ${{ !cancelled() && steps.prove.outputs.proven != '' }}
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: checkpoint-proof
        path: ${{ steps.install.outputs.folder }}/proof.json
        if-no-files-found: error
        overwrite: true
