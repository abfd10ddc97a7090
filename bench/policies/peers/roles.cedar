@rule("role.permits")
permit (principal in Role::"analyst", action in [Action::"lookup_order", Action::"export_report"], resource);

@rule("role.permits")
permit (principal in Role::"finance", action in [Action::"lookup_order", Action::"refund", Action::"export_report"], resource);

@rule("role.permits")
permit (principal in Role::"support", action in [Action::"lookup_order", Action::"refund", Action::"send_email"], resource);

@rule("refund.limit")
forbid (principal, action == Action::"refund", resource) when { context.amount > 500 } unless { principal in Role::"finance" };

@rule("export.size")
forbid (principal, action == Action::"export_report", resource) when { context.rows > 10000 };

@rule("mail.external")
forbid (principal, action == Action::"send_email", resource) unless { context.to like "*@example.com" };
