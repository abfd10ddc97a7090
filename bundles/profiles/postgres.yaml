# @modelcontextprotocol/server-postgres
query: {mode: auto, args: {sql: sql}}
