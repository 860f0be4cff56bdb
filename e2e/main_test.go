// Package e2e drives stateguard together with the real deployment tools. See docs/testing.md.
package e2e

import (
	"os"
	"testing"

	"stateguard/e2e/lab"
)

func TestMain(m *testing.M) { os.Exit(lab.Main(m)) }
