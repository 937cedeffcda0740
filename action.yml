name: verifier
description: Judges a pull request by the contract of its base, and annotates what it finds

inputs:
  base:
    description: The branch to compare with. The checkout needs its history, as with fetch-depth 0
    default: ${{ github.base_ref || github.event.repository.default_branch }}
  contract:
    description: The path of a contract in the base. By default, the one that binds general-purpose
    default: ""
  claims:
    description: Words to check against the branch
    default: ${{ github.event.pull_request.body }}
  task:
    description: What was asked for, such as the text of an issue, with any done-when and done-when-test blocks
    default: ""
  sarif-file:
    description: Where to write the findings as SARIF, if anywhere
    default: ""
  working-directory:
    description: The project's folder
    default: .
  python:
    description: A Python 3.11 or later to install verifier with, if none is on PATH. The checks never use it
    default: ""

runs:
  using: composite
  steps:
    - name: Judge the branch
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs travel as variables, so that the text of a pull request is never read as shell code.
      env:
        VERIFIER_BASE: ${{ inputs.base }}
        VERIFIER_CONTRACT: ${{ inputs.contract }}
        VERIFIER_CLAIMS: ${{ inputs.claims }}
        VERIFIER_TASK: ${{ inputs.task }}
        VERIFIER_SARIF: ${{ inputs.sarif-file }}
        VERIFIER_PYTHON: ${{ inputs.python }}
      run: '"$GITHUB_ACTION_PATH/action/run"'
