# Replays the course's worksheets, and checks its worked answers. ZIP_URL, below, is where the lab's
# acklab-linux-amd64.zip is.
name: replay

on: [push, workflow_dispatch]

permissions:
  contents: read

jobs:
  replay:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - name: Fetch the lab
        env:
          ZIP_URL: ${{ vars.LAB_ZIP_URL }}
        run: |
          curl --fail --silent --show-error --location --output "$RUNNER_TEMP/lab.zip" "${ZIP_URL:?Write the address of the ZIP after ZIP_URL in this workflow.}"
          unzip -q "$RUNNER_TEMP/lab.zip" -d "$RUNNER_TEMP"
      - name: Replay the course
        run: |
          "$RUNNER_TEMP/acklab/scripts/lab" course check .
          "$RUNNER_TEMP/acklab/scripts/lab" check --all --solution --course .
