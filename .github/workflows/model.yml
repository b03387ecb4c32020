name: Model

on:
  pull_request:
  push:
    branches: [main, master]

permissions:
  contents: read

concurrency:
  group: model-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  verdict:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: write # for the one comment; a fork's run gets the job summary instead
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
          cache: pip
      - name: Install
        run: pip install -r requirements.txt
      # Give this step and the last your remote's credentials, as `env` from the repository's secrets.
      - name: Pull the data, if there is a remote
        continue-on-error: true
        run: if [ -n "$(dvc remote list)" ]; then dvc pull --allow-missing; fi
      - name: Look for the data
        id: data
        continue-on-error: true
        run: logitlab check --data
      - name: Reproduce, and fail if the committed results are stale
        if: steps.data.outcome == 'success'
        run: |
          dvc repro
          logitlab check
      # Where the table has changed, this takes the base's from the remote.
      - name: Comment, and fail on what diff.fail_on lists
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: logitlab comment --post
