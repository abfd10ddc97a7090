# From this folder: npm run generate
version: v2
plugins:
  - local: protoc-gen-es
    out: src/generated
    opt: target=ts
