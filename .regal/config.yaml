rules:
  bugs:
    # The benchmark's policies are in the various styles of users, and some of their data is generated.
    rule-shadows-builtin: &users
      ignore:
        files: ["bench/policies/**"]
  idiomatic:
    prefer-set-or-object-rule: *users
    use-object-keys: *users
    # A family's folder is its name alone, so that the library embeds as one level.
    directory-package-mismatch:
      level: ignore
  imports:
    # The decision point builds data.interlock_config from the settings, and a bundle has data.interlock_build.
    unresolved-import:
      except-imports: [data.interlock_config, data.interlock_build]
    unresolved-reference:
      <<: *users
      except-paths: [data.interlock_config, data.interlock_config.**, data.interlock_build.**]
  # A test's helper evaluates the family under test on an input of its making.
  performance:
    with-outside-test-context:
      ignore:
        files: ["*_test.rego"]
  style:
    default-over-else: *users
    messy-rule: *users
    prefer-some-in-iteration: *users
    external-reference:
      ignore:
        files: ["*_test.rego"]
