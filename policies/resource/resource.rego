# METADATA
# description: A resource may be read unless a rule objects. The file rules judge one that is a file.
# entrypoint: true
# custom: {
#   "stages": ["resource"],
#   "rules": {"resource.ok": []}
# }
package interlock_lib.resource

allow contains {"rule": "resource.ok", "reason": "no rule objects to reading the resource"}
