package pending

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"stateguard/checkpoint"
	"stateguard/pending/plugin"
	"stateguard/pending/props"
	"stateguard/pending/rules"
	"stateguard/pending/schema"
)

const errNoProvider = plainError("its provider is no longer in the state, so the cloud cannot be asked")

// session is one running provider instance, with what has been learnt through it.
type session struct {
	*resolver
	provider *plugin.Provider
	instance plugin.Instance
	scope    map[string]*rules.Fact
	// peers are the recorded resources that a provider with this configuration manages.
	peers []*checkpoint.Resource
	// witnessed is set once a pending create was found under its generated name, which exists in one place only.
	witnessed atomic.Bool

	answers  memo[props.Value]
	facts    memo[fact]
	controls memo[string]
	schemas  memo[*schema.Schema]
	imports  memo[map[string]*checkpoint.Resource]
	trials   memo[trial]
}

func (r *resolver) properties(of checkpoint.Resource, field string) (props.Value, error) {
	return props.FromState(of.Get(field).Raw, r.keeper.Decrypt)
}

// publicInputs returns a resource's inputs with their secrets left sealed.
func publicInputs(of checkpoint.Resource) props.Value {
	inputs, _ := props.FromState(of.Get("inputs").Raw, func(string) (string, error) { return "", errors.ErrUnsupported })
	return inputs
}

// open starts an entry's provider. After a failed start it still returns the session, whose configuration
// the error may quote.
func (r *resolver) open(ctx context.Context, e *entry) (*session, error) {
	provider := r.recorded.providers[e.resource.Provider]
	if provider == nil {
		return nil, errNoProvider
	}
	config, err := r.properties(*provider, "inputs")
	if err != nil {
		return nil, plainErrorf("its provider's configuration is secret: %v", err)
	}
	s := &session{resolver: r, scope: e.kind.Package.Scope, peers: r.recorded.bySettings[r.recorded.settings[e.resource.Provider]]}
	s.instance, err = plugin.NewInstance(provider.URN, provider.ID, strings.TrimPrefix(provider.Type, "pulumi:providers:"), config)
	if err == nil && s.instance.Package == kubernetes {
		s.instance.Config, err = truthfulKubernetes(s.instance.Config)
	}
	if err != nil {
		return nil, err
	}
	if s.provider, err = r.start(ctx, s.instance); err != nil {
		return s, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = append(r.running, s.provider)
	return s, nil
}

func (r *resolver) start(ctx context.Context, instance plugin.Instance) (*plugin.Provider, error) {
	r.progress("starting the %s provider", instance.Package)
	host := plugin.Host{Env: r.Env, Dir: r.ProjectDir, Timeout: r.CallTimeout}
	provider, err := host.Start(ctx, instance)
	missing, ok := errors.AsType[*plugin.MissingError](err)
	if !ok || r.Install == nil {
		return provider, err
	}
	if _, err := r.installs.get(instance.Spec.String(), func() (struct{}, error) {
		r.progress("installing the provider plugin %s", instance.Spec)
		return struct{}{}, r.Install(ctx, instance.Spec)
	}); err != nil {
		return nil, errors.Join(missing, err)
	}
	return host.Start(ctx, instance)
}

// refresh reads a recorded resource as Pulumi's refresh does, and also returns it as it was recorded.
func (s *session) refresh(ctx context.Context, of checkpoint.Resource) (known plugin.Resource, live *plugin.Resource, err error) {
	known.ID = of.ID
	if known.Inputs, err = s.properties(of, "inputs"); err == nil {
		known.Outputs, err = s.properties(of, "outputs")
	}
	if err != nil {
		return known, nil, plainErrorf("it holds secrets: %v", err)
	}
	live, err = s.provider.Read(ctx, of.URN, of.Type, known)
	return known, live, err
}

func (s *session) schema(ctx context.Context) (*schema.Schema, error) {
	return s.schemas.get("", func() (*schema.Schema, error) {
		raw, err := s.provider.Schema(ctx)
		if errors.Is(err, plugin.ErrUnsupported) {
			err = nil
		}
		return schema.Parse(raw), err
	})
}
