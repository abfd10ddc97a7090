allowed_dirs: [./work, ./scratch]
forbidden_dirs: [./work/private, "**/.env"]
read_only_dirs: [./work/ref]
max_file_size: 4096
audit: {enabled: false}
