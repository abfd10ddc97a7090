package wrap

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
)

// SourceFlags returns an [Options]' Source: flags that hold in any working folder. It loads the
// policy, since a broken one would stop every server.
func SourceFlags(policy, key, address string) ([]string, error) {
	switch {
	case policy != "":
		return policyFlags(policy, key)
	case key != "":
		return nil, errors.New("--policy-key needs --policy")
	case address != "":
		network, addresses, err := wire.ParseReplicas(address)
		for i := 0; i < len(addresses) && network == "unix" && err == nil; i++ {
			addresses[i], err = filepath.Abs(addresses[i])
			addresses[i] = "unix://" + addresses[i]
		}
		return []string{"--pdp", strings.Join(addresses, ",")}, err
	default:
		return nil, nil
	}
}

func policyFlags(policy, key string) ([]string, error) {
	options := []pdp.Option{pdp.WithMemoryState(), pdp.WithoutReload()}
	if key != "" {
		options = append(options, pdp.WithPolicyKey(key))
	}
	p, err := pdp.Open(policy, options...)
	if err != nil {
		return nil, err
	}
	defer p.Close() // with its state in memory, it has nothing to write
	if !strings.Contains(policy, "://") {
		policy, err = filepath.Abs(policy)
	}
	if err != nil || key == "" {
		return []string{"--policy", policy}, err
	}
	key, err = filepath.Abs(key)
	return []string{"--policy", policy, "--policy-key", key}, err
}
