rules:
  idiomatic:
    # A family's folder is its name alone, so that the library embeds as one level.
    directory-package-mismatch:
      level: ignore
  imports:
    # The decision point builds data.interlock_config from the settings, and a bundle has data.interlock_build.
    unresolved-import:
      except-imports: [data.interlock_config, data.interlock_build]
    unresolved-reference:
      except-paths: [data.interlock_config, data.interlock_config.**, data.interlock_build.**]
  # A test's helper evaluates the family under test on an input of its making.
  performance:
    with-outside-test-context:
      ignore:
        files: ["*_test.rego"]
  style:
    external-reference:
      ignore:
        files: ["*_test.rego"]
