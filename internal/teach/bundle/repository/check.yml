# Judges exercises/ with the instructor's lab. ZIP_URL, below, is where the course's acklab-linux-amd64.zip is,
# and CHOSEN is the language, where an exercise offers several and the course names none.
name: check

on: [push, workflow_dispatch]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        if: hashFiles('exercises/**/*.go') != ''
        with:
          go-version: stable
          cache: false
      - uses: actions/setup-java@v4
        if: hashFiles('exercises/**/pom.xml') != ''
        with:
          distribution: temurin
          java-version: 17
      - name: Fetch the judge
        env:
          ZIP_URL: ${{ vars.LAB_ZIP_URL }}
        run: |
          curl --fail --silent --show-error --location --output "$RUNNER_TEMP/lab.zip" "${ZIP_URL:?Write the address of the ZIP after ZIP_URL in this workflow.}"
          unzip -q "$RUNNER_TEMP/lab.zip" -d "$RUNNER_TEMP"
      - name: Judge the exercises
        env:
          CHOSEN: ${{ vars.LAB_LANG }}
        run: |
          "$RUNNER_TEMP/acklab/scripts/lab" check --all --course "$RUNNER_TEMP/acklab/worksheets" ${CHOSEN:+--lang "$CHOSEN"} --junit report.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report.xml
