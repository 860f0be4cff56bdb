package backends_test

import (
	"context"
	"fmt"
	"os"

	"stateguard/backends"
	"stateguard/backends/pulumi"
)

// List the stacks of a Pulumi backend, and who holds their locks. An s3://, gs:// or azblob:// URL works alike.
func Example() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "backend"))
	defer func() { _ = os.RemoveAll(dir) }()

	store := must(backends.Open(ctx, "file://"+dir))
	defer func() { _ = store.Close() }()
	for key, content := range map[string]string{
		".pulumi/stacks/shop/dev.json":                 `{"version":3,"checkpoint":{}}`,
		".pulumi/stacks/shop/prod.json":                `{"version":3,"checkpoint":{}}`,
		".pulumi/locks/organization/shop/dev/1f3.json": `{"pid":4242,"username":"ci","hostname":"build-7"}`,
	} {
		must(store.Create(ctx, key, []byte(content), ""))
	}

	backend := must(pulumi.Open(ctx, store))
	for _, stack := range must(backend.Stacks(ctx)) {
		fmt.Println(stack.Info().Name)
		for _, lock := range must(stack.Observe(ctx)).Locks {
			fmt.Println("  lock", lock.ID, "held by", lock.Holder())
		}
	}
	// Output:
	// shop/dev
	//   lock 1f3 held by ci@build-7
	// shop/prod
}
