// Package secrets opens a stack's secrets manager without ever prompting.
package secrets

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/secrets/cloud"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"stateguard/checkpoint"
)

// Keeper encrypts and decrypts with a stack's key. It gets the key once, when first needed.
type Keeper struct {
	crypter func() (config.Crypter, error)
}

// New returns the keeper for a state's secrets manager. A passphrase, and the profile and region for AWS KMS,
// come from lookupEnv. Otherwise a cloud key service takes its credentials from the process. It must answer within timeout.
func New(ctx context.Context, manager checkpoint.SecretsProvider, lookupEnv func(string) (string, bool), timeout time.Duration) *Keeper {
	return &Keeper{sync.OnceValues(func() (config.Crypter, error) {
		switch manager.Type {
		case "":
			return nil, errors.New("the state names no secrets manager")
		case "passphrase":
			return fromPassphrase(ctx, []byte(manager.State), lookupEnv)
		case cloud.Type:
			return fromCloud(ctx, withAWSProfile(manager.State, lookupEnv), timeout)
		}
		return nil, fmt.Errorf("secrets of the %q manager cannot be opened from here", manager.Type)
	})}
}

// Decrypt returns the plaintext of one stored secret.
func (k *Keeper) Decrypt(ciphertext string) (string, error) {
	crypter, err := k.crypter()
	if err != nil {
		return "", err
	}
	plaintext, err := crypter.DecryptValue(context.Background(), ciphertext)
	if err != nil {
		return "", fmt.Errorf("a secret does not decrypt with the stack's key: %w", err)
	}
	return plaintext, nil
}

// Encrypt returns the ciphertext to store for one secret.
func (k *Keeper) Encrypt(plaintext string) (string, error) {
	crypter, err := k.crypter()
	if err != nil {
		return "", err
	}
	return crypter.EncryptValue(context.Background(), plaintext)
}

// fromPassphrase does not use Pulumi's passphrase manager, whose process-wide cache answers for a salt
// whatever passphrase it is given.
func fromPassphrase(ctx context.Context, state []byte, lookupEnv func(string) (string, bool)) (config.Crypter, error) {
	var stored struct {
		Salt string `json:"salt"`
	}
	damaged := errors.New("the state's passphrase salt is damaged")
	if json.Unmarshal(state, &stored) != nil {
		return nil, damaged
	}
	parts := strings.SplitN(stored.Salt, ":", 3) // version, salt, a known word encrypted
	if len(parts) != 3 || parts[0] != "v1" {
		return nil, damaged
	}
	salt, err := base64.StdEncoding.DecodeString(parts[1])
	if err != nil {
		return nil, damaged
	}
	phrase, err := readPassphrase(lookupEnv)
	if err != nil {
		return nil, err
	}
	crypter := config.NewSymmetricCrypterFromPassphrase(phrase, salt)
	if word, err := crypter.DecryptValue(ctx, parts[2]); err != nil || word != "pulumi" {
		return nil, errors.New("incorrect passphrase: check PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE")
	}
	return crypter, nil
}

func readPassphrase(lookupEnv func(string) (string, bool)) (string, error) {
	if phrase, ok := lookupEnv("PULUMI_CONFIG_PASSPHRASE"); ok {
		return phrase, nil
	}
	path, _ := lookupEnv("PULUMI_CONFIG_PASSPHRASE_FILE")
	if path == "" {
		return "", errors.New("no passphrase: set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE")
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("reading PULUMI_CONFIG_PASSPHRASE_FILE: %w", err)
	}
	// The key derives from the bytes as Pulumi read them, so they are not decoded.
	return strings.TrimSpace(string(content)), nil
}

// withAWSProfile puts what a stack's own environment changes into its key's URL, since Pulumi's opener reads only the process's.
func withAWSProfile(state string, lookupEnv func(string) (string, bool)) []byte {
	key := gjson.Get(state, "url").Str
	base, rawQuery, _ := strings.Cut(key, "?")
	query, err := url.ParseQuery(rawQuery)
	if err != nil || !strings.HasPrefix(base, "awskms:") {
		return []byte(state)
	}
	for parameter, variable := range map[string]string{"profile": "AWS_PROFILE", "region": "AWS_REGION"} {
		if value, _ := lookupEnv(variable); value != "" && value != os.Getenv(variable) && !query.Has(parameter) {
			query.Set(parameter, value)
			state, _ = sjson.Set(state, "url", base+"?"+query.Encode()) // The member was just read.
		}
	}
	return []byte(state)
}

func fromCloud(ctx context.Context, state []byte, timeout time.Duration) (config.Crypter, error) {
	type result struct {
		crypter config.Crypter
		err     error
	}
	done := make(chan result, 1)
	go func() { // Pulumi's constructor takes no context.
		manager, err := cloud.NewCloudSecretsManagerFromState(state)
		if err != nil {
			done <- result{err: fmt.Errorf("opening the stack's cloud key: %w", err)}
			return
		}
		done <- result{crypter: struct {
			config.Encrypter
			config.Decrypter
		}{manager.Encrypter(), manager.Decrypter()}}
	}()
	select {
	case r := <-done:
		return r.crypter, r.err
	case <-time.After(timeout):
		return nil, fmt.Errorf("the stack's key service did not answer within %s", timeout)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
