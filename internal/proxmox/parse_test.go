package proxmox_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/proxmox"
)

var (
	goodEndpoints = map[string]string{
		"pve.example":                                  "https://pve.example:8006",
		" https://pve.example/\n":                      "https://pve.example:8006",
		"pve.example/api2/json":                        "https://pve.example:8006",
		"HTTPS://pve.example:443/api2/json/":           "https://pve.example:443",
		"https://pve.example:8006/api2/json/api2/json": "https://pve.example:8006",
		"https://proxy.example:8443/a b/api2/json":     "https://proxy.example:8443/a%20b",
		"https://pve.example:8006/?console=1#v1:0":     "https://pve.example:8006",
		"2001:db8::1":                                  "https://[2001:db8::1]:8006",
		"[2001:db8::1]:443":                            "https://[2001:db8::1]:443",
	}
	badEndpoints = map[string]string{
		"":                         "not a URL",
		"https://:8006":            "not a URL",
		"pve example":              "not a URL",
		"http://pve.example":       "https only",
		"https://root@pve.example": "user name",
		"pve.example:0":            "port outside",
		"pve.example:80060":        "port outside",
	}
)

func TestParseEndpoint(t *testing.T) {
	for text, want := range goodEndpoints {
		got, err := proxmox.ParseEndpoint(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got.String())
	}
	for text, want := range badEndpoints {
		_, err := proxmox.ParseEndpoint(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzParseEndpoint(f *testing.F) {
	for _, seeds := range []map[string]string{goodEndpoints, badEndpoints} {
		for text := range seeds {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		base, err := proxmox.ParseEndpoint(text)
		if err != nil {
			return
		}
		again, err := proxmox.ParseEndpoint(base.String() + "/api2/json")
		require.NoError(t, err)
		assert.Equal(t, base, again)
		call, err := url.Parse(base.String() + "/api2/json/version")
		require.NoError(t, err)
		assert.Equal(t, []string{"https", base.Host, base.Path + "/api2/json/version"}, []string{call.Scheme, call.Host, call.Path})
	})
}

func FuzzParseTask(f *testing.F) {
	for _, seed := range []string{"UPID:pve1:0000A1B2:0012C3D4:68000000:qmclone:9900:ops@pve!k8s:", "UPID:pve1:1:2:3:imgcopy::root@pam:", "UPID::::::::", "OK", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, upid string) {
		task, err := proxmox.ParseTask(upid)
		if err != nil {
			return
		}
		assert.Equal(t, upid, task.UPID)
		assert.NotEmpty(t, task.Host)
		assert.True(t, strings.HasPrefix(upid, "UPID:"+task.Host+":"))
		assert.Contains(t, upid, ":"+task.Type+":"+task.Subject+":")
	})
}

// A value is refused, or comes back as that one value.
func FuzzPropertyString(f *testing.F) {
	for _, seed := range []string{"vmbr0", "local:import/a b.raw", "vmbr0,tag=7", "tag=7", `"a"`, "a\nb", ""} {
		f.Add("host", seed)
		f.Add(seed, "vmbr0")
	}
	f.Fuzz(func(t *testing.T, bare, named string) {
		text, err := new(proxmox.PropertyString).Set("", bare).Set("bridge", named).Set("mtu", "1500").Build()
		if err == nil {
			assert.Equal(t, proxmox.Properties{"": bare, "bridge": named, "mtu": "1500"}, proxmox.ParseProperties(text))
			assert.NotContains(t, text, "\n")
		}
	})
}

func FuzzParseSize(f *testing.F) {
	for text, want := range map[string]int64{"512": 512, "64M": 64 << 20, "4.5G": 9 << 29, "2T": 2 << 40} {
		got, err := proxmox.ParseSize(text)
		require.NoError(f, err)
		assert.Equal(f, want, got)
	}
	for _, seed := range []string{"4G", "", "G", "-1K", "NaN", "1e30T"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		size, _ := proxmox.ParseSize(text)
		assert.GreaterOrEqual(t, size, int64(0))
	})
}

func TestTheNearestACLDecides(t *testing.T) {
	permissions := proxmox.Permissions{"/": {"VM.Audit": 1}, "/pool": {"Pool.Audit": 0}}
	assert.True(t, permissions.Has("/vms/100", "VM.Audit"))
	assert.True(t, permissions.Has("/pool", "Pool.Audit"))
	assert.False(t, permissions.Has("/pool/lab", "Pool.Audit"), "it does not propagate")
	assert.False(t, permissions.Has("/pool/lab", "VM.Audit"), "the deeper entry replaces it")
}
