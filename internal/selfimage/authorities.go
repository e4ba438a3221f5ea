package selfimage

import "os"

// authorityFiles are where Linux distributions keep their certificate authorities. Go looks at the first one first.
var authorityFiles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}

// Authorities returns this machine's files of public certificate authorities.
func Authorities() (found []string) {
	for _, path := range authorityFiles {
		if _, err := os.Stat(path); err == nil {
			found = append(found, path)
		}
	}
	return found
}

// addAuthorities lets a manager that runs from the image download Talos and charts.
func (t tree) addAuthorities() {
	if found := Authorities(); found != nil {
		t[authorityFiles[0]] = found[0]
	}
}
