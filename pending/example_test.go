package pending_test

import (
	"context"
	"fmt"
	"log"

	"stateguard/checkpoint"
	"stateguard/pending"
)

// An Automation API program can settle an export before it deploys: export the stack, resolve and apply,
// and import the result. It must know that no other deployment of the stack is running.
func Example() {
	const export = `{"version": 3, "deployment": {"pending_operations": [
		{"type": "creating", "resource": {"urn": "urn:pulumi:dev::shop::random:index/randomPet:RandomPet::name",
			"type": "random:index/randomPet:RandomPet", "custom": true}},
		{"type": "creating", "resource": {"urn": "urn:pulumi:dev::shop::command:local:Command::migrate",
			"type": "command:local:Command", "custom": true}}]}}`
	doc, err := checkpoint.Parse([]byte(export))
	if err != nil {
		log.Fatal(err)
	}

	findings := pending.Resolve(context.Background(), doc, pending.Options{ProjectDir: ".", Settle: pending.DefaultSettle})
	for _, f := range findings {
		fmt.Printf("%s: %s, %s\n", f.Type, f.Verdict, f.Action)
	}
	if err := pending.Apply(doc, findings); err != nil {
		log.Fatal(err)
	}
	fmt.Println("still pending:", len(doc.Pending)) // doc.Encode gives the bytes to import.

	// Output:
	// random:index/randomPet:RandomPet: logical, drop
	// command:local:Command: unknown, keep
	// still pending: 1
}
