tools: {}
