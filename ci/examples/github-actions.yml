# Gates a project's shader tests on GitHub Actions, in four shards. Copy it to .github/workflows/.
# Set the repository variable LOCKSTEP_DEB to the address of a Lockstep package for Debian 12.
name: shaders
on: [push, pull_request]

env:
  INSTALL: >-
    apt-get update && apt-get install -y ca-certificates curl &&
    curl -fsSL "$LOCKSTEP_DEB" -o /tmp/lockstep.deb &&
    apt-get install -y /tmp/lockstep.deb mesa-vulkan-drivers
  LOCKSTEP_DEB: ${{ vars.LOCKSTEP_DEB }}

jobs:
  shard:
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - run: sh -c "$INSTALL"
      - uses: actions/checkout@v4
      # Status 1 is left for the merge to judge, which sees the whole suite.
      - run: >-
          lockstep run tests --baseline tests/failures.csv
          --fraction 4 --fraction-start ${{ matrix.shard }}
          --output shard || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard

  gate:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: sh -c "$INSTALL"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
      - run: lockstep merge shard-* --output results
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: results
