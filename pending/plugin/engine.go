package plugin

import (
	"context"
	"net"
	"strings"
	"sync/atomic"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/types/known/emptypb"
)

// engine is the part of Pulumi's engine that a provider calls back: the log, and a health check.
type engine struct {
	rpc.UnimplementedEngineServer
	server  *grpc.Server
	address string
	// unreachable holds the warning of a provider that cannot reach its cluster, and may answer anyway.
	unreachable atomic.Pointer[string]
}

func serveEngine(ctx context.Context) (*engine, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	e := &engine{server: grpc.NewServer(), address: listener.Addr().String()}
	rpc.RegisterEngineServer(e.server, e)
	grpc_health_v1.RegisterHealthServer(e.server, health.NewServer())
	go func() { _ = e.server.Serve(listener) }()
	return e, nil
}

// Log discards messages, which may hold property values.
func (e *engine) Log(_ context.Context, req *rpc.LogRequest) (*emptypb.Empty, error) {
	if message := req.GetMessage(); strings.Contains(strings.ToLower(message), "cluster is unreachable") {
		e.unreachable.CompareAndSwap(nil, &message)
	}
	return &emptypb.Empty{}, nil
}
