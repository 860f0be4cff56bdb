package plugin

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"stateguard/pending/props"
)

// maxMessage is the limit of Pulumi's engine. The largest schemas come near 100 MB.
const maxMessage = 400 << 20

// Host is where and how plugins run.
type Host struct {
	Env     Env
	Dir     string        // the project's directory, if known
	Timeout time.Duration // for the start and for each call
}

// Provider is a running, configured plugin. It is safe for concurrent use.
type Provider struct {
	instance Instance
	timeout  time.Duration
	engine   *engine
	process  *process
	conn     *grpc.ClientConn
	client   rpc.ResourceProviderClient

	acceptsSecrets bool
	answered       atomic.Int64 // calls that returned in time
	hung           atomic.Bool
}

// Start finds, starts and configures a provider. The caller must Close it.
func (h Host) Start(ctx context.Context, in Instance) (*Provider, error) {
	p, err := h.run(ctx, in)
	if err != nil {
		return nil, err
	}
	if err := p.configure(ctx); err != nil {
		p.Close()
		return nil, fmt.Errorf("configuring the %s provider: %w", in.Package, err)
	}
	return p, nil
}

// Schema returns a plugin's schema without configuring it, so that no credentials are needed.
func (h Host) Schema(ctx context.Context, spec Spec) (string, error) {
	p, err := h.run(ctx, Instance{Package: spec.Name, Spec: spec})
	if err != nil {
		return "", err
	}
	defer p.Close()
	return p.Schema(ctx)
}

func (h Host) run(ctx context.Context, in Instance) (*Provider, error) {
	path, err := Find(in.Spec, h.Env, h.Dir)
	if err != nil {
		return nil, err
	}
	p := &Provider{instance: in, timeout: h.Timeout}
	if err := p.connect(ctx, path, h); err != nil {
		p.Close()
		return nil, fmt.Errorf("starting the provider plugin %s: %w", in.Spec, err)
	}
	return p, nil
}

func (p *Provider) connect(ctx context.Context, path string, h Host) (err error) {
	if p.engine, err = serveEngine(ctx); err != nil {
		return err
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), path, p.engine.address) // Close ends the whole group.
	cmd.Dir, cmd.Env = h.Dir, slices.Clone(h.Env)
	for from, to := range p.instance.envMappings.Fields() {
		if value, ok := h.Env.Lookup(from); ok {
			cmd.Env = append(cmd.Env, to.Text()+"="+value)
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, p.timedOut())
	defer cancel()
	var port int
	if p.process, port, err = launch(ctx, cmd); err != nil {
		return err
	}
	p.conn, err = grpc.NewClient(fmt.Sprintf("passthrough:///127.0.0.1:%d", port),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)))
	if err != nil {
		return err
	}
	p.client = rpc.NewResourceProviderClient(p.conn)
	return nil
}

func (p *Provider) configure(ctx context.Context) error {
	in := p.instance
	err := p.call(ctx, func(ctx context.Context) error {
		request := &rpc.ProviderHandshakeRequest{EngineAddress: p.engine.address, ConfigureWithUrn: true}
		response, err := p.client.Handshake(ctx, request)
		p.acceptsSecrets = response.GetAcceptSecrets()
		return err
	})
	if err != nil && !errors.Is(err, ErrUnsupported) {
		return err
	}
	if in.parameter != nil {
		value := &rpc.ParameterizeRequest_ParametersValue{Name: in.Package, Version: in.packageVersion, Value: in.parameter}
		if err := p.call(ctx, func(ctx context.Context) error {
			_, err := p.client.Parameterize(ctx, &rpc.ParameterizeRequest{Parameters: &rpc.ParameterizeRequest_Value{Value: value}})
			return err
		}); err != nil {
			return err
		}
	}
	variables, err := legacyVariables(in)
	if err != nil {
		return err
	}
	name, typ := nameOf(in.URN), "pulumi:providers:"+in.Package
	return p.call(ctx, func(ctx context.Context) error {
		response, err := p.client.Configure(ctx, &rpc.ConfigureRequest{
			Urn: &in.URN, Name: &name, Type: &typ, Id: &in.ID,
			Args:          p.forWire(in.Config).Wire(),
			Variables:     variables, //nolint:staticcheck // Kubernetes and older providers read nothing else.
			AcceptSecrets: true, AcceptResources: true, SendsOldInputs: true, SendsOldInputsToDelete: true,
		})
		p.acceptsSecrets = p.acceptsSecrets || response.GetAcceptSecrets()
		return err
	})
}

func legacyVariables(in Instance) (map[string]string, error) {
	variables := map[string]string{}
	for key, value := range in.Config.Without("version").Fields() {
		text := value.Text()
		if !value.IsString() {
			raw, err := value.RevealedJSON()
			if err != nil {
				return nil, err
			}
			text = string(raw)
		}
		variables[in.Package+":config:"+key] = text
	}
	return variables, nil
}

func nameOf(urn string) string {
	parts := strings.SplitN(urn, "::", 4)
	return parts[len(parts)-1]
}

func (p *Provider) forWire(v props.Value) props.Value {
	if p.acceptsSecrets {
		return v
	}
	return v.Revealed()
}

func (p *Provider) timedOut() error {
	return fmt.Errorf("%w within %s", ErrNoAnswer, p.timeout)
}

// ErrNoAnswer says that the provider hung or crashed.
var ErrNoAnswer = errors.New("the provider did not answer")

// ErrUnsupported says that the provider lacks a method or a function.
var ErrUnsupported = errors.New("the provider does not offer it")

// Refusal is an error that the provider itself returned, as opposed to a time-out or a crash.
type Refusal struct{ Message string }

func (r *Refusal) Error() string { return r.Message }

// Denied reports whether the message speaks of credentials, permissions or the network. Such an error never
// means "not found", whatever else it says.
func (r *Refusal) Denied() bool {
	const pattern = `(?i)access ?denied|\bunauthorized|not authorized|\bforbidden\b|permission.denied|AuthFailure|` +
		`AuthorizationFailed|ExpiredToken|InvalidClientTokenId|StatusCode: (401|403|429|5\d\d)|dial tcp|throttl`
	denied, _ := regexp.MatchString(pattern, r.Message)
	return denied
}

// call bounds one request. Once a whole time-out passes with no answer to any request, later ones fail
// at once, so that a hung provider costs one time-out and not one for each resource.
func (p *Provider) call(ctx context.Context, request func(context.Context) error) error {
	if p.hung.Load() {
		return p.timedOut()
	}
	bounded, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	before := p.answered.Load()
	err := request(bounded)
	deadline, _ := bounded.Deadline()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && !time.Now().Before(deadline):
		p.hung.Store(p.answered.Load() == before)
		return p.timedOut()
	}
	p.answered.Add(1)
	if warning := p.engine.unreachable.Load(); warning != nil {
		return errors.New(*warning)
	}
	switch failure := status.Convert(err); failure.Code() {
	case codes.OK:
		return nil
	case codes.Unimplemented:
		return ErrUnsupported
	case codes.Unavailable:
		return fmt.Errorf("%w (%s)%s", ErrNoAnswer, failure.Message(), p.process.stderr.firstWords())
	default:
		return &Refusal{failure.Message()}
	}
}

// Close ends the plugin and every process that it started. Nothing is lost: it was only reading.
func (p *Provider) Close() {
	if p.conn != nil {
		_ = p.conn.Close()
	}
	if p.process != nil {
		p.process.kill()
	}
	if p.engine != nil {
		p.engine.server.Stop()
	}
}
