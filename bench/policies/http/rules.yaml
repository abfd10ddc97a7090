allowed_hosts:
  - api.example.com
  - auth.example.com
  - cdn.example.com
  - docs.example.com
  - "*.example.org"
  - "*.example.net"
allowed_methods: [GET, POST]
audit: {enabled: false}
