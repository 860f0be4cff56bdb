package sst

import (
	"os"
	"path/filepath"
	"regexp"

	"stateguard/internal/text"
)

const configFile = "sst.config.ts"

// IsApp reports whether dir is the root of an SST app.
func IsApp(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, configFile))
	return err == nil && info.Mode().IsRegular()
}

// AppDir returns the root of the app that dir lies in, if that app has the given name, and else the empty string.
// The configuration is a program, so only a name that is written out can be recognised.
func AppDir(dir, name string) string {
	for !IsApp(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	code, err := os.ReadFile(filepath.Join(dir, configFile))
	if err == nil {
		code, err = text.Decode(code)
	}
	// The app's name comes before those of its resources.
	named := regexp.MustCompile("\\bname[\"']?\\s*:\\s*(?:[\"'`]([^\"'`]*)[\"'`])?").FindSubmatch(code)
	if err != nil || named == nil || string(named[1]) != name {
		return ""
	}
	return dir
}
