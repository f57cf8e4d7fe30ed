- semver: 0.1.0-1
  date: 2027-01-04T00:00:00Z
  packager: The nodeward authors <nodeward@users.noreply.github.com>
  deb: {urgency: medium, distributions: [stable]}
  changes:
    - note: The first release. CHANGELOG.md, in the source, says what it holds.
