name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-24.04
          - os: macos-15
            without: namespace,tailnet,tun,wine,tray,packaging,actionlint
          - os: windows-2025
            without: namespace,tailnet,tun,wine,tray,packaging,actionlint,posix
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      WAYBILL_TESTS_WITHOUT: ${{ matrix.without }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with: { node-version: 24, cache: npm }
      - if: runner.os == 'Linux'
        uses: actions/setup-go@v6
        with: { go-version-file: e2e/tailnet/go.mod, cache-dependency-path: e2e/tailnet/go.sum }
      - if: runner.os == 'Linux'
        run: go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - run: npm ci
      - name: Fetch the pinned Electron, so that no older copy stands in for it
        run: node node_modules/electron/install.js
      - name: Test as root, which the private tailnet needs
        if: runner.os == 'Linux'
        run: sudo --preserve-env env "PATH=$PATH" npm run test:all
      - if: runner.os != 'Linux'
        run: npm run test:all

  package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with: { node-version: 24, cache: npm }
      - run: npm ci
      - run: node node_modules/electron/install.js
      - run: npm run dist
      - name: Install the deb, and run its command
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes ./release/*.deb
          test -f /etc/apparmor.d/waybill-app
          waybill --version
          npm pack --pack-destination release
      - name: Mount the dmg, and run its command through a link
        if: runner.os == 'macOS'
        run: |
          hdiutil attach release/*.dmg -mountpoint "$RUNNER_TEMP/dmg"
          ln -s "$RUNNER_TEMP/dmg/Waybill.app/Contents/Resources/cli/waybill" "$RUNNER_TEMP/waybill"
          "$RUNNER_TEMP/waybill" --version
      - name: Run the installer, and then its command from the PATH
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Start-Process -Wait (Resolve-Path release/*.exe) /S
          $null = Get-Item "$env:APPDATA/Microsoft/Windows/SendTo/Waybill.lnk"
          $env:Path = [Environment]::GetEnvironmentVariable('Path', 'User')
          waybill --version
      - uses: actions/upload-artifact@v6
        with:
          name: waybill-${{ runner.os }}
          if-no-files-found: error
          path: |
            release/*.dmg
            release/*.exe
            release/*.deb
            release/*.tar.gz
            release/*.tgz
