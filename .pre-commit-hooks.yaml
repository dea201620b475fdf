- id: holdfast
  name: holdfast
  description: Check the links in the documents of a commit
  language: golang
  entry: holdfast check --allow-empty --deadline 1m
  args: [--]
  types: [text]
  files: (?i)\.(md|markdown|mdx|qmd|rmd|html?|rst|adoc|asciidoc|tex|bib|ipynb|txt)$
  # One process has the store, and keeps each host's pace.
  require_serial: true
