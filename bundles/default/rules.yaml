# A policy for a first try. Interlock applies it when none is given.

# Tools with a built-in profile are admitted. A person decides on the others.
default: ask

# Files: the server's root, apart from where secrets are usually kept. For other
# folders, add allowed_dirs: [~/work].
allow_cwd: true
forbidden_dirs:
  - "**/.env"
  - "**/.env.local"
  - "**/.env.*.local"
  - "**/.env.{dev,development,test,stage,staging,prod,production}"
  - "**/.envrc"
  - "**/.{ssh,gnupg,aws,azure,kube}"
  - "**/.config/{gcloud,gh}"
  - "**/.docker/config.json"
  - "**/.{netrc,npmrc,pypirc,pgpass,git-credentials}"
  - "**/id_{rsa,dsa,ecdsa,ed25519}"
  - "**/*.{pem,key,p12,pfx}"

# Files that other programs run without being asked.
read_only_dirs:
  - "**/.git/{hooks,config}"
  - "**/.{profile,bashrc,bash_profile,zshrc,zprofile,zshenv}"

# For hosts that need no question, add allowed_hosts: [api.example.com].
other_hosts: ask
