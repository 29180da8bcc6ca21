version: 2
updates:
  - package-ecosystem: pip
    directory: /
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    groups:
      libraries:
        update-types: [minor, patch]
    ignore:
      # Stored runs depend on its tables, so a new line of it is taken up by hand, with the upgrade tests.
      - dependency-name: dbos
        update-types: [version-update:semver-major, version-update:semver-minor]

  - package-ecosystem: github-actions
    directories: [/, /actions/run]
    schedule:
      interval: monthly
    cooldown:
      default-days: 7
    groups:
      actions:
        patterns: ["*"]

  - package-ecosystem: docker
    directory: /
    schedule:
      interval: monthly
    cooldown:
      default-days: 7
