package plane_test

import (
	"testing"

	"moorage.dev/moorage/internal/plane/planetest"
)

func TestMain(m *testing.M) { planetest.Main(m) }
