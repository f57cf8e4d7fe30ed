package facts

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/nodeward/nodeward/agent/cloud"
	"github.com/nodeward/nodeward/agent/config"
)

const (
	maxSecretFile = 1 << 20
	secretsAtOnce = 8
)

// unusable is a secret's fault that waiting is unlikely to cure.
type unusable struct{ error }

// RefreshSecrets returns have with the secrets in SSM and in files read anew.
// One that cannot be read keeps its value.
func RefreshSecrets(ctx context.Context, client *cloud.Client, root string, cfg config.Config, have Lookups) (Lookups, error) {
	sealed := map[string]string{}
	for _, secret := range config.Secrets(cfg) {
		if value, ok := have.Secrets[secret.Ref()]; ok && secret.KMS != "" {
			sealed[secret.Ref()] = value
		}
	}
	got := have
	got.Secrets, got.Refused = nil, nil
	err := got.lookUpSecrets(ctx, client, machine(root), cfg, sealed)
	for _, secret := range config.Secrets(cfg) {
		_, fresh := got.Secrets[secret.Ref()]
		if old, ok := have.Secrets[secret.Ref()]; ok && !fresh {
			put(&got.Secrets, secret.Ref(), old)
			delete(got.Refused, secret.Ref())
		}
	}
	return got, err
}

func (l *Lookups) lookUpSecrets(ctx context.Context, client *cloud.Client, m machine, cfg config.Config, have map[string]string) error {
	var missing []config.Secret
	seen := map[string]bool{"": true} // A literal has no Ref.
	for _, secret := range config.Secrets(cfg) {
		if value, ok := have[secret.Ref()]; ok {
			put(&l.Secrets, secret.Ref(), value)
		} else if !seen[secret.Ref()] {
			missing, seen[secret.Ref()] = append(missing, secret), true
		}
	}
	values, errs := make([]string, len(missing)), make([]error, len(missing))
	var group errgroup.Group
	group.SetLimit(secretsAtOnce)
	for i, secret := range missing {
		group.Go(func() error {
			values[i], errs[i] = readSecret(ctx, client, m, secret)
			return nil
		})
	}
	_ = group.Wait()
	for i, secret := range missing {
		switch _, hopeless := errors.AsType[unusable](errs[i]); {
		case errs[i] == nil:
			put(&l.Secrets, secret.Ref(), values[i])
		case hopeless || cloud.Refused(errs[i]):
			put(&l.Refused, secret.Ref(), cloud.Reason(errs[i]))
		}
	}
	return errors.Join(errs...)
}

// put makes the map only when there is something for it, as JSON does.
func put(m *map[string]string, key, value string) {
	if *m == nil {
		*m = map[string]string{}
	}
	(*m)[key] = value
}

func readSecret(ctx context.Context, client *cloud.Client, m machine, secret config.Secret) (string, error) {
	var value []byte
	switch {
	case secret.SSM != "":
		return client.Parameter(ctx, secret.SSM)
	case secret.KMS != "":
		ciphertext, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(secret.KMS), ""))
		if err != nil {
			return "", unusable{fmt.Errorf("a kms secret must be in base64: %w", err)}
		}
		if value, err = client.Decrypt(ctx, ciphertext); err != nil {
			return "", err
		}
	default:
		info, err := os.Stat(m.path(secret.File))
		if err == nil && (!info.Mode().IsRegular() || info.Size() == 0 || info.Size() > maxSecretFile) {
			err = fmt.Errorf("%s must be a regular file, of 1 to %d bytes", secret.File, maxSecretFile)
		}
		if err == nil {
			value, err = os.ReadFile(m.path(secret.File))
		}
		if err != nil {
			return "", unusable{fmt.Errorf("reading a secret: %w", err)}
		}
	}
	// Facts are stored as JSON, which would silently change other bytes.
	if !utf8.Valid(value) {
		return "", unusable{fmt.Errorf("the secret %.60s is not UTF-8 text", secret.Ref())}
	}
	return string(value), nil
}
