# A version tag starts a release. The work is in release.yml, on the main branch:
# a signature names the workflow and ref that made it, and installs pin that name
# exactly, so it must be the same for every version.
name: tag
on:
  push:
    tags: ["v[0-9]*"]
permissions: {}
jobs:
  start:
    runs-on: ubuntu-24.04
    permissions:
      actions: write
    steps:
      - run: gh workflow run release.yml --repo "$GITHUB_REPOSITORY" --ref main --raw-field "tag=$GITHUB_REF_NAME"
        env:
          GH_TOKEN: ${{ github.token }}
