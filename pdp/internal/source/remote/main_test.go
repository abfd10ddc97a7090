package remote

import (
	"testing"

	"github.com/interlock/interlock/internal/leaktest"
)

func TestMain(m *testing.M) { leaktest.Main(m) }
