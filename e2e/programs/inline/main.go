// Command inline deploys one IAM role through Pulumi's Automation API, and handles no signal.
//
// It chooses its backend, stack and credentials in code, so neither its directory nor its environment tells them:
//
//	inline DECLARATION NAME=value...
//
// DECLARATION is what `pulumi package add` wrote for the AWS provider. The pairs are its engine's environment.
package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"go.yaml.in/yaml/v3"
)

const trustPolicy = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`

func main() {
	if err := deploy(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "inline:", err)
		os.Exit(7)
	}
}

func deploy(ctx context.Context, declaration string, pairs []string) error {
	aws, err := readPackage(declaration)
	if err != nil {
		return err
	}
	env := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	stack, err := auto.UpsertStackInlineSource(ctx, "dev", "shop", func(ctx *pulumi.Context) error {
		registered, err := ctx.RegisterPackage(aws)
		if err != nil {
			return err
		}
		return ctx.RegisterPackageResource("aws:index/iamRole:IamRole", "worker",
			pulumi.Map{"assumeRolePolicy": pulumi.String(trustPolicy)}, &pulumi.CustomResourceState{}, registered.GetRef())
	}, auto.EnvVars(env))
	if err != nil {
		return err
	}
	_, err = stack.Up(ctx, optup.ProgressStreams(os.Stdout))
	return err
}

func readPackage(path string) (*pulumirpc.RegisterPackageRequest, error) {
	var declared struct {
		Name, Version    string
		Parameterization struct{ Name, Version, Value string }
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(data, &declared)
	}
	if err != nil {
		return nil, err
	}
	inner := declared.Parameterization
	value, err := base64.StdEncoding.DecodeString(inner.Value)
	return &pulumirpc.RegisterPackageRequest{
		Name: declared.Name, Version: declared.Version,
		Parameterization: &pulumirpc.Parameterization{Name: inner.Name, Version: inner.Version, Value: value},
	}, err
}
