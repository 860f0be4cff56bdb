package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/status"

	"stateguard/pending/props"
)

// Resource is a cloud resource as a provider describes it.
type Resource struct {
	ID              string
	Inputs, Outputs props.Value
	// Unready holds the provider's reasons, if the resource exists but has not finished initializing.
	Unready []string
}

// Read returns the live resource, or nil if the provider says there is none. With only an ID in known it
// is an import's read; with outputs too, a refresh's.
func (p *Provider) Read(ctx context.Context, urn, typ string, known Resource) (*Resource, error) {
	request := &rpc.ReadRequest{
		Id: known.ID, Urn: urn, Name: nameOf(urn), Type: typ,
		Inputs: p.forWire(known.Inputs).Wire(), Properties: p.forWire(known.Outputs).Wire(),
	}
	var live *Resource
	err := p.call(ctx, func(ctx context.Context) error {
		response, err := p.client.Read(ctx, request)
		for _, detail := range status.Convert(err).Details() {
			if partial, ok := detail.(*rpc.ErrorResourceInitFailed); ok && partial.GetId() != "" && partial.GetProperties() != nil {
				live = &Resource{partial.GetId(), props.FromWire(partial.GetInputs()), props.FromWire(partial.GetProperties()), partial.GetReasons()}
				if len(live.Unready) == 0 {
					live.Unready = []string{status.Convert(err).Message()}
				}
				return nil
			}
		}
		if response.GetId() != "" {
			live = &Resource{ID: response.GetId(), Inputs: props.FromWire(response.GetInputs()), Outputs: props.FromWire(response.GetProperties())}
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case live != nil && live.Outputs.IsNull():
		return nil, nil //nolint:nilnil // Nil is the documented "none", as it is for Pulumi's engine.
	}
	return live, nil
}

// Invoke calls a lookup function.
func (p *Provider) Invoke(ctx context.Context, token string, args props.Value) (props.Value, error) {
	var response *rpc.InvokeResponse
	err := p.call(ctx, func(ctx context.Context) (err error) {
		response, err = p.client.Invoke(ctx, &rpc.InvokeRequest{Tok: token, Args: props.Object(args.Bare().Fields()).Wire()})
		return err
	})
	if err != nil {
		// Providers report a function that they lack in words, and some of those read like "not found".
		const lacking = `(?i)unrecognized data function|unknown (invoke|function|datasource|data source)|(function|datasource|invoke) \S+ not found`
		if unknown, _ := regexp.MatchString(lacking, err.Error()); unknown {
			return props.Value{}, ErrUnsupported
		}
		return props.Value{}, err
	}
	if failures := response.GetFailures(); len(failures) > 0 {
		return props.Value{}, fmt.Errorf("the argument %q was rejected: %s", failures[0].GetProperty(), failures[0].GetReason())
	}
	return props.FromWire(response.GetReturn()), nil
}

// Schema returns the JSON of the provider's schema.
func (p *Provider) Schema(ctx context.Context) (string, error) {
	request := &rpc.GetSchemaRequest{}
	if p.instance.parameter != nil {
		request.SubpackageName, request.SubpackageVersion = p.instance.Package, p.instance.packageVersion
	}
	var response *rpc.GetSchemaResponse
	err := p.call(ctx, func(ctx context.Context) (err error) {
		response, err = p.client.GetSchema(ctx, request)
		return err
	})
	return response.GetSchema(), err
}

// maxListed bounds a listing. Accounts' quotas keep nearly every type far below it.
const maxListed = 100_000

// List returns the id and name of every resource of a type, as a list of objects.
func (p *Provider) List(ctx context.Context, typ string, query props.Value) (props.Value, error) {
	var listed []props.Value
	err := p.call(ctx, func(ctx context.Context) error {
		for next, first := "", true; first || next != ""; first = false {
			stream, err := p.client.List(ctx, &rpc.ListRequest{Token: typ, Query: query.Bare().Wire(), ContinuationToken: next})
			if err != nil {
				return err
			}
			if listed, next, err = readPage(stream, listed); err != nil {
				return err
			}
		}
		return nil
	})
	return props.List(listed...), err
}

func readPage(stream rpc.ResourceProvider_ListClient, listed []props.Value) ([]props.Value, string, error) {
	next := ""
	for len(listed) <= maxListed {
		response, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return listed, next, nil
		case err != nil:
			return nil, "", err
		case response.GetResult() != nil:
			result := response.GetResult()
			listed = append(listed, props.Object(map[string]props.Value{"id": props.String(result.GetId()), "name": props.String(result.GetName())}))
		case response.GetContinuation() != nil:
			next = response.GetContinuation().GetContinuationToken()
		default:
			return nil, "", errors.New("the provider could not complete the listing")
		}
	}
	return nil, "", fmt.Errorf("the listing has more than %d entries", maxListed)
}
