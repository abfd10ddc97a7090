@rule("tool.auto")
permit (principal, action == Action::"write_file", resource);

@rule("args.missing")
forbid (principal, action, resource) unless { context.faults.isEmpty() };

@rule("file.size")
forbid (principal, action, resource) when { context.content_size > 4096 };

@rule("path.unresolved")
forbid (principal, action, resource) when { context has error };

@rule("path.forbidden")
forbid (principal, action, resource) when { context.key like "ROOT/work/private/*" || context.key like "*/.env/*" };

@rule("path.outside")
forbid (principal, action, resource) unless { context.key like "ROOT/work/*" || context.key like "ROOT/scratch/*" };

@rule("path.protected")
forbid (principal, action, resource) when { context.key like "ROOT/rules.yaml/*" || context.key like "*/.mcp.json/*" };

@rule("path.read_only")
forbid (principal, action, resource) when { context.key like "ROOT/work/ref/*" };

@rule("file.overwrite")
forbid (principal, action, resource) when { context.overwrites };
