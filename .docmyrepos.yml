# bin/run serves this repository's docs/ and README as the manual.
exclude: [/CHANGELOG.md]
