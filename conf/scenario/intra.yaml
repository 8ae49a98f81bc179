# Train and test within the same projects, with no outside rows.
name: intra
