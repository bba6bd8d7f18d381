# Copy this to .github/workflows/contrast.yml, and audit-changed-images.sh to ci/.
# Set the repository variable IMGML_SOURCE to where pip can get imgml: a git+https:// address, or a wheel.
# To forgive old failures, add --baseline known.jsonl after "$BASE".
name: Contrast

on: pull_request

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash # Naming the shell turns pipefail on.
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The comparison needs the commit that the branch began at.
          lfs: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install imgml
        env:
          IMGML_SOURCE: ${{ vars.IMGML_SOURCE }}
        run: |
          pip install 'torch<2.15' torchvision --index-url https://download.pytorch.org/whl/cpu
          pip install "${IMGML_SOURCE:?}"
      - name: Audit the changed images
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          bash ci/audit-changed-images.sh "$BASE" --format markdown --junit audit/junit.xml --annotate audit/images |
            tee -a "$GITHUB_STEP_SUMMARY"
      - name: Keep the marked images
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: contrast
          path: audit/
