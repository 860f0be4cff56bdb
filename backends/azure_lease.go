package backends

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"
)

// BlobLeases reaches the leases on the blobs of an Azure container. Its keys are those of the whole container.
type BlobLeases struct {
	bucket *bucket
	azure  *azureService
	note   string
}

// A LeasedBlob is a blob as it was seen. Azure never tells a lease's ID.
type LeasedBlob struct {
	Object
	Leased bool
	// Note is the metadata entry in which a holder names itself.
	Note string
}

// LeasesOf returns the leases of a store, whose holders use the metadata entry note. It is nil unless the store is on Azure.
func LeasesOf(store Store, note string) *BlobLeases {
	azure, b := serviceOf[*azureService](store)
	if azure == nil {
		return nil
	}
	return &BlobLeases{bucket: b, azure: azure, note: note}
}

// List returns the blobs directly in folder that have a lease with no end.
func (l *BlobLeases) List(ctx context.Context, folder string) (leased []LeasedBlob, _ error) {
	for token := ""; ; {
		page, err := ask(ctx, l.bucket, listing, folder, func(ctx context.Context) (listingPage, error) {
			items, page, err := l.azure.items(ctx, folder, false, token)
			for _, item := range items {
				properties := value(item.Properties)
				if value(properties.LeaseStatus) == lease.StatusTypeLocked && value(properties.LeaseDuration) != lease.DurationTypeFixed {
					leased = append(leased, LeasedBlob{Object: azureItem(item), Leased: true, Note: metadataValue(item.Metadata, l.note)})
				}
			}
			return page, err
		})
		if token = page.next; err != nil || token == "" {
			return leased, l.bucket.failed(listing, folder, err)
		}
	}
}

// Stat describes one blob.
func (l *BlobLeases) Stat(ctx context.Context, key string) (LeasedBlob, error) {
	seen, err := ask(ctx, l.bucket, reading, key, func(ctx context.Context) (LeasedBlob, error) {
		object, properties, err := l.azure.properties(ctx, key)
		return LeasedBlob{object, value(properties.LeaseStatus) == lease.StatusTypeLocked, metadataValue(properties.Metadata, l.note)}, err
	})
	return seen, l.bucket.failed(reading, key, err)
}

// HasID reports whether the blob's lease has the given ID. It only reads.
func (l *BlobLeases) HasID(ctx context.Context, key, id string) (bool, error) {
	_, err := ask(ctx, l.bucket, reading, key, func(ctx context.Context) (blob.GetPropertiesResponse, error) {
		return l.azure.client.NewBlobClient(key).GetProperties(ctx, &blob.GetPropertiesOptions{
			CPKInfo:          l.azure.customerKey,
			AccessConditions: &blob.AccessConditions{LeaseAccessConditions: &blob.LeaseAccessConditions{LeaseID: &id}},
		})
	})
	if errors.Is(err, ErrChanged) || errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, l.bucket.failed(reading, key, err)
}

// End ends the lease on a blob that is as it was seen: the lease with that ID, or with no ID whichever it has.
// It fails with [ErrChanged] if that does not hold, and succeeds if there is no lease.
func (l *BlobLeases) End(ctx context.Context, seen LeasedBlob, id string) error {
	client, err := lease.NewBlobClient(l.azure.client.NewBlobClient(seen.Key), &lease.BlobClientOptions{LeaseID: optional(id)})
	if err != nil {
		return err
	}
	unchanged := azureCondition(seen.Version).ModifiedAccessConditions
	if id != "" {
		_, err = ask(ctx, l.bucket, writing, seen.Key, func(ctx context.Context) (lease.BlobReleaseResponse, error) {
			return client.ReleaseLease(ctx, &lease.BlobReleaseOptions{ModifiedAccessConditions: unchanged})
		})
	} else {
		// A break is never repeated: if its reply was lost, a second one could end the next holder's lease.
		err = l.bucket.once(ctx, writing, seen.Key, func(ctx context.Context) error {
			_, err := client.BreakLease(ctx, &lease.BlobBreakOptions{BreakPeriod: new(int32(0)), ModifiedAccessConditions: unchanged})
			return err
		})
	}
	if err != nil {
		if now, statErr := l.Stat(ctx, seen.Key); now.Leased || statErr != nil && !errors.Is(statErr, ErrNotFound) {
			return l.bucket.failed(writing, seen.Key, err)
		}
	}
	if seen.Note != "" {
		// The note goes last, since a note without a lease blocks nobody. For that reason a failure is no matter.
		_ = l.bucket.once(ctx, writing, seen.Key, func(ctx context.Context) error { return l.clearNote(ctx, seen) })
	}
	return nil
}

func (l *BlobLeases) clearNote(ctx context.Context, seen LeasedBlob) error {
	_, properties, err := l.azure.properties(ctx, seen.Key)
	if err != nil {
		return err
	}
	maps.DeleteFunc(properties.Metadata, func(name string, _ *string) bool { return strings.EqualFold(name, l.note) })
	options := &blob.SetMetadataOptions{AccessConditions: azureCondition(seen.Version), CPKInfo: l.azure.customerKey}
	if properties.EncryptionScope != nil {
		options.CPKScopeInfo = &blob.CPKScopeInfo{EncryptionScope: properties.EncryptionScope}
	}
	_, err = l.azure.client.NewBlobClient(seen.Key).SetMetadata(ctx, properties.Metadata, options)
	return err
}
