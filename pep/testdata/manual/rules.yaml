allow_cwd: true
forbidden_dirs: ["**/.env"]
tools: {read_file: {}}
