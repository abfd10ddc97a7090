# METADATA
# description: A prompt may be fetched unless a rule objects.
# entrypoint: true
# custom: {
#   "stages": ["prompt"],
#   "rules": {"prompt.ok": []}
# }
package interlock_lib.prompt

allow contains {"rule": "prompt.ok", "reason": "no rule objects to the prompt"}
