// Package plugin finds, starts and asks Pulumi provider plugins. It offers no call that changes a resource.
package plugin

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"stateguard/pending/props"
)

// Spec names a provider plugin as a state records it.
type Spec struct {
	Name        string
	Version     string // empty means the newest that is installed
	DownloadURL string
	Checksums   map[string][]byte // by "os-arch"
}

// String returns the plugin's name and version.
func (s Spec) String() string { return strings.TrimSpace(s.Name + " " + s.Version) }

// InstallCommand returns the Pulumi command that installs the plugin, without any credentials of its address.
func (s Spec) InstallCommand() []string {
	command := []string{"pulumi", "plugin", "install", "resource", s.Name}
	if s.Version != "" {
		command = append(command, s.Version)
	}
	if server := s.publicURL(); server != "" {
		command = append(command, "--server", server)
	}
	return command
}

func (s Spec) publicURL() string {
	u, err := url.Parse(s.DownloadURL)
	if err != nil {
		return ""
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}

// descriptor validates the spec, which comes from a state and ends up in a path.
func (s Spec) descriptor() (workspace.PluginDescriptor, error) {
	d := workspace.PluginDescriptor{
		Name: s.Name, Kind: apitype.ResourcePlugin, PluginDownloadURL: s.DownloadURL, Checksums: s.Checksums,
	}
	if ok, _ := regexp.MatchString(`^\w[\w.-]*$`, s.Name); !ok {
		return d, fmt.Errorf("%q is not a plugin's name", s.Name)
	}
	if s.Version != "" {
		version, err := semver.ParseTolerant(s.Version)
		if err != nil {
			return d, fmt.Errorf("the version of plugin %s: %w", s.Name, err)
		}
		d.Version = &version
	}
	return d, nil
}

// Instance is a provider resource of a state: which plugin to start, and how to configure it.
type Instance struct {
	URN, ID string
	Package string
	Spec    Spec
	Config  props.Value

	packageVersion string
	parameter      []byte // nil unless the plugin is parameterized
	envMappings    props.Value
}

// Bridged reports whether the package is a Terraform provider run by Pulumi's generic bridge.
func (in Instance) Bridged() bool { return in.Spec.Name == "terraform-provider" }

// Major returns the package's major version, if the state records one.
func (in Instance) Major() (uint64, bool) {
	version, err := semver.ParseTolerant(in.Config.Field("version").Text())
	return version.Major, err == nil && version.Major+version.Minor > 0
}

// NewInstance reads a provider resource's decrypted inputs.
func NewInstance(urn, id, pkg string, inputs props.Value) (Instance, error) {
	internal := inputs.Field("__internal")
	setting := func(key string) props.Value {
		if v := internal.Field(key); !v.IsNull() {
			return v
		}
		return inputs.Field(key) // where older states keep it
	}
	in := Instance{
		URN: urn, ID: id, Package: pkg,
		Spec:        Spec{Name: pkg, Version: inputs.Field("version").Text(), DownloadURL: setting("pluginDownloadURL").Text()},
		Config:      inputs.Without("__internal", "pluginDownloadURL", "pluginChecksums"),
		envMappings: internal.Field("envVarMappings"),
	}
	if name := internal.Field("name").Text(); name != "" {
		in.Spec.Name = name
	}
	if encoded := internal.Field("parameterization"); !encoded.IsNull() {
		parameter, err := base64.StdEncoding.DecodeString(encoded.Text())
		if err != nil {
			return in, errors.New("the provider's parameterization is damaged")
		}
		in.parameter, in.packageVersion, in.Spec.Version = parameter, in.Spec.Version, internal.Field("version").Text()
	}
	for platform, encoded := range setting("pluginChecksums").Fields() {
		sum, err := hex.DecodeString(encoded.Text())
		if err != nil {
			return in, errors.New("the provider's plugin checksums are damaged")
		}
		if in.Spec.Checksums == nil {
			in.Spec.Checksums = map[string][]byte{}
		}
		in.Spec.Checksums[platform] = sum
	}
	return in, nil
}
