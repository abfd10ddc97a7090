package interlock

table := data.tables[input.args.table]

selected := {lower(column) | some column in input.args.columns}

personal contains name if {
	some name, column in table.columns
	"pii" in column.tags
}

filtered := {condition.column | some condition in input.args.where}

used := selected | filtered

gigabytes := (table.rows * sum([table.columns[name].bytes | some name in used])) / 1e9

allow contains {"rule": "query.schema"} if {
	[schema, _] := split(input.args.table, ".")
	sprintf("read:%s", [schema]) in input.principal.scopes
}

deny contains {"rule": "query.columns", "reason": concat(", ", unknown)} if {
	unknown := used - object.keys(table.columns)
	unknown != set()
}

deny contains {"rule": "query.personal", "reason": json.marshal(sort(selected & personal))} if {
	not "privacy" in input.principal.roles
	count(selected & personal) != 0
}

deny contains {"rule": "query.partition", "reason": sprintf("filter on %s", [table.partition])} if {
	not table.partition in filtered
}

deny contains {"rule": "query.value", "reason": sprintf("a %s is no value", [type_name(condition.value)])} if {
	some condition in input.args.where
	not type_name(condition.value) in {"boolean", "number", "string"}
}

ask contains {"rule": "query.cost", "reason": sprintf("it scans about %d GB", [ceil(gigabytes)])} if {
	gigabytes * min([1, object.get(input.args, "sample", 1)]) > 50
}
