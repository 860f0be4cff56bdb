package pending

import (
	"context"

	"stateguard/checkpoint"
)

type change struct{}

// Resolve judges each well-formed pending entry of doc, in order.
func Resolve(_ context.Context, _ *checkpoint.Document, _ Options) []Finding { return nil }

// Apply records findings in the document that they were resolved from.
func Apply(_ *checkpoint.Document, _ []Finding) error { return nil }

// Fingerprint returns what tells a resource from one with the same ID in another account or cluster.
func Fingerprint(_ checkpoint.Resource) string { return "" }
