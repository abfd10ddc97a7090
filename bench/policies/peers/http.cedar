@rule("tool.auto")
permit (principal, action == Action::"fetch", resource);

@rule("args.missing")
forbid (principal, action, resource) unless { context.faults.isEmpty() };

@rule("http.url")
forbid (principal, action, resource) when { context has error };

@rule("http.host")
forbid (principal, action, resource) when { context has host } unless {
  context.port == (if context.scheme == "https" then 443 else 80) && (
    ["api.example.com", "auth.example.com", "cdn.example.com", "docs.example.com"].contains(context.host) ||
    context.host like "*.example.org" || context.host like "*.example.net")
};

@rule("http.method")
forbid (principal, action, resource) unless { ["GET", "POST"].containsAll(context.methods) };

@rule("http.scheme")
forbid (principal, action, resource) unless { ["http", "https"].contains(context.scheme) };
