// Package plugin finds, starts and asks Pulumi provider plugins. It offers no call that changes a resource.
package plugin

// Spec names a provider plugin as a state records it.
type Spec struct {
	Name        string
	Version     string // empty means the newest that is installed
	DownloadURL string
	Checksums   map[string][]byte // by "os-arch"
}
