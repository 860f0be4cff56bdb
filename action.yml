name: stateguard
description: Supervise a Pulumi, Terraform or CDKTF deployment, or repair the state that a failed one left.
branding:
  icon: shield
  color: green

inputs:
  command:
    description: >-
      The deploy command to supervise. It is split into words, with quotes honoured, and no shell
      ever reads it. Leave it out to repair after a failed or cancelled step.
    required: false
  working-directory:
    description: The project's directory.
    required: false
    default: .
  stack:
    description: The stack, as PROJECT/STACK or in any spelling of Pulumi's.
    required: false
  target:
    description: For a repair, the backend URL or directory, if it is not the working directory.
    required: false
  exclusive:
    description: Set to true if a concurrency group keeps other deployments of this stack from running.
    required: false
    default: "false"
  flags:
    description: More flags for stateguard, split like the command.
    required: false
  binary:
    description: The path of a stateguard executable. Without it, one is built from this action's source and cached.
    required: false

outputs:
  status:
    description: The worst status of any stack, which is clean, repaired, busy, attention or error.
    value: ${{ steps.stateguard.outputs.status }}
  repaired:
    description: How many stacks were repaired.
    value: ${{ steps.stateguard.outputs.repaired }}
  attention:
    description: How many stacks need a person.
    value: ${{ steps.stateguard.outputs.attention }}
  report:
    description: The path of the JSON report.
    value: ${{ steps.stateguard.outputs.report }}

runs:
  using: composite
  steps:
    - id: locate
      if: inputs.binary == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/deploy/github/build.sh" locate
    - id: cache
      if: inputs.binary == '' && steps.locate.outputs.built != 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.locate.outputs.path }}
        key: ${{ steps.locate.outputs.key }}
    - id: build
      if: inputs.binary == '' && steps.locate.outputs.built != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/deploy/github/build.sh" build
    # It is saved at once, because a job that fails saves nothing at its end.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.locate.outputs.path }}
        key: ${{ steps.locate.outputs.key }}
    - id: stateguard
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACTION_BUILT: ${{ steps.locate.outputs.path }}
        ACTION_BINARY: ${{ inputs.binary }}
        ACTION_COMMAND: ${{ inputs.command }}
        ACTION_STACK: ${{ inputs.stack }}
        ACTION_TARGET: ${{ inputs.target }}
        ACTION_EXCLUSIVE: ${{ inputs.exclusive }}
        ACTION_FLAGS: ${{ inputs.flags }}
      # With exec, the runner's cancel signal reaches stateguard itself.
      run: exec bash "$GITHUB_ACTION_PATH/deploy/github/step.sh"
