# The policy that applies when none is given. It suits a first try; copy it to
# start your own.

# Tools with a built-in profile are admitted. A person decides on the others.
default: ask

# Files: the server's root, apart from where secrets are usually kept.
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

other_hosts: ask
