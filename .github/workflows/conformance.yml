# Runs the suite of docs/conformance.md on a real Proxmox cluster. It holds an administrator's token, so no pull request starts it.
name: conformance

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: conformance

jobs:
  conformance:
    if: github.event_name == 'workflow_dispatch' || vars.PROXMOX_RUNNER == 'true'
    runs-on: [self-hosted, linux, proxmox]
    environment: proxmox
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false

      # The state directory outlives the job, so that the next one can remove what a killed one left.
      - name: Start Moorage
        env:
          PROXMOX_CA: ${{ vars.PROXMOX_CA }}
        run: |
          export MOORAGE_STATE="$HOME/.local/state/moorage-conformance"
          GOBIN="$RUNNER_TEMP/bin" go install ./cmd/moorage
          printf '%s\n' "$PROXMOX_CA" >"$RUNNER_TEMP/ca.pem"
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
          echo "MOORAGE_STATE=$MOORAGE_STATE" >>"$GITHUB_ENV"
          "$RUNNER_TEMP/bin/moorage" up >"$RUNNER_TEMP/up.log" 2>&1 &
          echo "MOORAGE_PID=$!" >>"$GITHUB_ENV"
          until grep -q 'Moorage is running' "$RUNNER_TEMP/up.log"; do
            kill -0 $! || { cat "$RUNNER_TEMP/up.log"; exit 1; }
            sleep 1
          done

      - name: Set the site up
        timeout-minutes: 40
        env:
          PROXMOX_URL: ${{ vars.PROXMOX_URL }}
          PROXMOX_TOKEN: ${{ secrets.PROXMOX_TOKEN }}
          PROXMOX_SECRET: ${{ secrets.PROXMOX_SECRET }}
          FLAGS: ${{ vars.SETUP_FLAGS }}
        run: |
          moorage uninstall --yes --timeout 20m
          xargs moorage setup --yes --tenant ci --ca-file "$RUNNER_TEMP/ca.pem" <<<"$FLAGS"

      # The runner would kill the suite. This signal leaves it time to clean up and to write its report.
      - name: Run the suite
        env:
          FLAGS: ${{ vars.CONFORMANCE_FLAGS }}
        run: xargs timeout --foreground --kill-after 20m 70m moorage conformance --junit "$RUNNER_TEMP/conformance.xml" <<<"$FLAGS"

      - name: Uninstall
        if: always()
        env:
          PROXMOX_TOKEN: ${{ secrets.PROXMOX_TOKEN }}
          PROXMOX_SECRET: ${{ secrets.PROXMOX_SECRET }}
        run: moorage uninstall --yes --timeout 20m

      - name: Stop Moorage
        if: always()
        run: |
          kill "$MOORAGE_PID" && tail --pid "$MOORAGE_PID" -f /dev/null
          cp "$MOORAGE_STATE/logs/moorage.log" "$RUNNER_TEMP" || true
          moorage down

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: conformance
          path: |
            ${{ runner.temp }}/conformance.xml
            ${{ runner.temp }}/moorage.log
