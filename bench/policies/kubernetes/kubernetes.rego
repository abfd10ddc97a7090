package interlock

object_in_call := input.args.manifest

pod := object_in_call.spec if object_in_call.kind == "Pod"

pod := object_in_call.spec.template.spec if object_in_call.kind in {"DaemonSet", "Deployment", "StatefulSet"}

containers contains container if some container in pod.containers

containers contains container if some container in pod.initContainers

allow contains {"rule": "k8s.namespace"} if not startswith(object_in_call.metadata.namespace, "kube-")

deny contains {"rule": "k8s.labels", "reason": sprintf("missing labels: %v", [missing])} if {
	provided := {label | some label, _ in object_in_call.metadata.labels}
	missing := {"app", "owner"} - provided
	count(missing) > 0
}

deny contains {"rule": "k8s.privileged", "reason": sprintf("container <%v> is privileged", [container.name])} if {
	some container in containers
	container.securityContext.privileged
}

deny contains {"rule": "k8s.capabilities", "reason": sprintf("container <%v> adds %v", [container.name, added])} if {
	some container in containers
	some added in object.get(container, ["securityContext", "capabilities", "add"], [])
	upper(added) != "NET_BIND_SERVICE"
}

deny contains {"rule": "k8s.latest", "reason": sprintf("container <%v> has no fixed tag", [container.name])} if {
	some container in containers
	endswith(container.image, ":latest")
}

deny contains {"rule": "k8s.memory", "reason": sprintf("container <%v> wants %v", [container.name, memory])} if {
	some container in containers
	memory := container.resources.limits.memory
	units.parse_bytes(memory) > units.parse_bytes("4Gi")
}

deny contains {"rule": "k8s.cpu", "reason": sprintf("container <%v> wants too much CPU", [container.name])} if {
	some container in containers
	millicores(container.resources.limits.cpu) > 2000
}

deny contains {"rule": "k8s.host", "reason": sprintf("volume <%v> is on the host", [volume.name])} if {
	some volume in pod.volumes
	"hostPath" in object.keys(volume)
}

ask contains {"rule": "k8s.probes", "reason": "a container has no readiness probe"} if {
	pod
	not all_probed
}

all_probed if {
	every container in pod.containers {
		is_object(container.readinessProbe)
	}
}

millicores(cpu) := cpu * 1000 if is_number(cpu)

millicores(cpu) := to_number(trim_suffix(cpu, "m")) if {
	is_string(cpu)
	endswith(cpu, "m")
}

millicores(cpu) := to_number(cpu) * 1000 if {
	is_string(cpu)
	regex.match(`^[0-9]+(\.[0-9]+)?$`, cpu)
}
