name: Checks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      matrix:
        python: ["3.14", "3.15"]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: make PYTHON=python .venv/installed
      - name: Download the course data
        run: |
          for name in admissions microchips titanic diet; do
            .venv/bin/logitlab run "dataset=$name" --until prepare
          done
          echo "LOGITLAB_DATA=$HOME/.cache/logitlab" >> "$GITHUB_ENV"
      # The exports are tested in a server that the tests start themselves.
      - name: Install PostgreSQL
        run: sudo apt-get update -qq && sudo apt-get install -y -qq postgresql
      - run: make test

  # logitlab has not yet been tried on these systems, so they cannot fail the check.
  elsewhere:
    runs-on: ${{ matrix.system }}
    continue-on-error: true
    timeout-minutes: 30
    strategy:
      matrix:
        system: [windows-latest, macos-latest]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: pip install -r requirements.txt
      - name: Make a project, reproduce it, and judge it
        run: |
          cd "$RUNNER_TEMP"
          logitlab run --out plain
          logitlab init project
          cd project
          logitlab dvc repro
          git add --all
          git -c user.name=checks -c user.email=checks@localhost commit -m "Add the model"
          logitlab check
          logitlab diff
      - run: pytest -n 2 tests/settings tests/tables tests/logistic tests/model tests/scaffold
