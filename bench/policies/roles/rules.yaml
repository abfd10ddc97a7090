tools: {}
audit: {enabled: false}
