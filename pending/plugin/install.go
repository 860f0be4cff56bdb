package plugin

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/pluginstorage"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// Install downloads the exact version that a state pins into Pulumi's plugin cache, and verifies any
// checksums that the state records. Whoever can write a state can name a download address in it, so such
// an address is used only if it lies under one of allowedPrefixes.
func Install(ctx context.Context, spec Spec, allowedPrefixes []string) error {
	want, err := spec.descriptor()
	if err != nil {
		return err
	}
	if want.Version == nil {
		return fmt.Errorf("the state pins no version of plugin %s, so none is installed for you", spec.Name)
	}
	if spec.DownloadURL != "" && !slices.ContainsFunc(allowedPrefixes, func(p string) bool { return under(spec.DownloadURL, p) }) {
		return fmt.Errorf("the state wants plugin %s from %s, which is not an allowed plugin source", spec, spec.publicURL())
	}
	archive, err := workspace.DownloadToFile(ctx, want, nil, nil)
	if err != nil {
		return fmt.Errorf("downloading plugin %s: %w", spec, err)
	}
	finish, err := pluginstorage.UnpackContents(ctx, want, pluginstorage.TarPlugin(archive), false)
	if err == nil {
		err = finish(true)
	}
	_ = archive.Close() // Unpacking may have closed it.
	if err = errors.Join(err, os.Remove(archive.Name())); err != nil {
		return fmt.Errorf("installing plugin %s: %w", spec, err)
	}
	return nil
}

// under compares whole hosts and path segments, so that example.com does not allow example.com.test.
func under(address, prefix string) bool {
	a, errAddress := url.Parse(address)
	p, errPrefix := url.Parse(prefix)
	if errAddress != nil || errPrefix != nil || p.Host == "" {
		return false
	}
	folder := func(u *url.URL) string { return strings.TrimSuffix(path.Clean("/"+u.Path), "/") + "/" }
	return a.Scheme == p.Scheme && strings.EqualFold(a.Host, p.Host) && strings.HasPrefix(folder(a), folder(p))
}
