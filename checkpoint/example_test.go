package checkpoint_test

import (
	"fmt"
	"log"

	"stateguard/checkpoint"
)

// An Automation API program can check the result of Stack.Export for what an earlier run left pending.
func ExampleParse() {
	export := []byte(`{"version":3,"deployment":{"resources":[],"pending_operations":[
		{"type":"creating","resource":{"urn":"urn:pulumi:dev::shop::aws:s3/bucket:Bucket::logs","type":"aws:s3/bucket:Bucket"}}]}}`)

	doc, err := checkpoint.Parse(export)
	if err != nil {
		log.Fatal(err)
	}
	for _, op := range doc.Pending {
		fmt.Println(doc.Name(), op.Type, op.Resource.Type)
	}
	// Output: shop/dev creating aws:s3/bucket:Bucket
}

func ExampleDocument_Mend() {
	doc, err := checkpoint.Parse([]byte(`{"version":3,"deployment":{"resources":[` +
		`{"urn":"app","type":"a:b:App","dependencies":["db","gone"],"size":1e400},{"urn":"db","type":"a:b:Db"}]}}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, fault := range doc.Check() {
		fmt.Println(fault)
	}
	if err := doc.Mend(); err != nil {
		log.Fatal(err)
	}
	mended, err := doc.Encode()
	fmt.Println(string(mended), err)
	// Output:
	// app: dependencies names db, which does not come before it
	// app: dependencies names gone, which is not in the state
	// {"version":3,"deployment":{"resources":[{"urn":"db","type":"a:b:Db"},{"urn":"app","type":"a:b:App","dependencies":["db"],"size":1e400}]}} <nil>
}
