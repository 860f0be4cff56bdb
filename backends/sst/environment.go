package sst

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"stateguard/backends"
)

const (
	passphraseVariable = "PULUMI_CONFIG_PASSPHRASE" //nolint:gosec // It is a variable's name.
	maxPassphrase      = 64 << 10
	parameterTimeout   = 30 * time.Second
)

// Environment implements [backends.CheckpointStack]: the stage's passphrase, and the folder with SST's plugins.
func (s *Stack) Environment(ctx context.Context) ([]string, error) {
	var env []string
	if config, err := os.UserConfigDir(); err == nil && os.Getenv("PULUMI_HOME") == "" {
		if _, err := os.Stat(filepath.Join(config, "sst", "plugins")); err == nil {
			env = append(env, "PULUMI_HOME="+filepath.Join(config, "sst"))
		}
	}
	passphrase, err := s.passphrase(ctx)
	switch {
	case passphrase != "":
		env = append(env, passphraseVariable+"="+passphrase)
	case err != nil && os.Getenv(passphraseVariable) == "":
		return nil, fmt.Errorf("%w; or set %s to the stage's passphrase", err, passphraseVariable)
	}
	return env, nil
}

// passphrase is empty if the home has none. On AWS it is a parameter, and elsewhere an object.
func (s *Stack) passphrase(ctx context.Context) (string, error) {
	data, _, err := backends.Read(ctx, s.Store(), passphraseFolder+s.file, maxPassphrase)
	if !errors.Is(err, backends.ErrNotFound) && !errors.Is(err, backends.ErrDenied) {
		return string(data), err
	}
	config, configErr := backends.AWSConfig(ctx, s.Store())
	if errors.Is(configErr, errors.ErrUnsupported) {
		if errors.Is(err, backends.ErrNotFound) {
			return "", nil
		}
		return "", err
	} else if configErr != nil {
		return "", configErr
	}

	ctx, cancel := context.WithTimeout(ctx, parameterTimeout)
	defer cancel()
	name := "/sst/passphrase/" + s.name()
	output, err := ssm.NewFromConfig(config).GetParameter(ctx, &ssm.GetParameterInput{Name: &name, WithDecryption: new(true)})
	if _, missing := errors.AsType[*types.ParameterNotFound](err); missing {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("read the parameter %s, which needs ssm:GetParameter: %w", name, err)
	}
	if output.Parameter == nil {
		return "", nil
	}
	return aws.ToString(output.Parameter.Value), nil
}
