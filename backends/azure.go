package backends

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

type azureService struct {
	client      *container.Client
	customerKey *blob.CPKInfo
}

func (a *azureService) enforcesConditions() bool { return true }

func (a *azureService) permission(doing action) string {
	switch doing {
	case writing:
		return "blobs/write (the role Storage Blob Data Contributor, or w in a SAS token)"
	case deleting:
		return "blobs/delete (the role Storage Blob Data Contributor, or d in a SAS token)"
	default:
		return "blobs/read (the role Storage Blob Data Reader, or r and l in a SAS token)"
	}
}

func (a *azureService) refusal(err error) *refusal {
	stated, ok := errors.AsType[*azcore.ResponseError](err)
	if _, signIn := errors.AsType[*azidentity.AuthenticationFailedError](err); signIn || !ok {
		return nil
	}
	reply := &refusal{status: stated.StatusCode, code: stated.ErrorCode}
	switch reply.code {
	case "BlobNotFound":
		reply.kind = noSuchKey
	case "ContainerNotFound":
		reply.kind = noSuchBucket
	case "BlobAlreadyExists", "LeaseAlreadyPresent", "LeaseIdMismatchWithLeaseOperation", "LeaseNotPresentWithLeaseOperation":
		reply.kind = lostRace
	case "AuthenticationFailed":
		reply.kind = badCredentials
	}
	return reply
}

func azureObject(key string, size *int64, modified *time.Time, etag *azcore.ETag) Object {
	return taggedObject(key, size, modified, (*string)(etag))
}

func azureItem(item *container.BlobItem) Object {
	properties := value(item.Properties)
	return azureObject(value(item.Name), properties.ContentLength, properties.LastModified, properties.ETag)
}

// metadataValue looks a name up as Azure does, whatever its case.
func metadataValue(metadata map[string]*string, name string) string {
	for key, text := range metadata {
		if strings.EqualFold(key, name) {
			return value(text)
		}
	}
	return ""
}

// items returns one page of a listing: the blobs, and the rest of the page without them.
func (a *azureService) items(ctx context.Context, prefix string, deep bool, token string) ([]*container.BlobItem, listingPage, error) {
	var items []*container.BlobItem
	var page listingPage
	include := container.ListBlobsInclude{Metadata: true}
	if deep {
		output, err := a.client.NewListBlobsFlatPager(
			&container.ListBlobsFlatOptions{Prefix: optional(prefix), Marker: optional(token), Include: include}).NextPage(ctx)
		if err != nil {
			return nil, page, err
		}
		items, page.next = value(output.Segment).BlobItems, value(output.NextMarker)
	} else {
		output, err := a.client.NewListBlobsHierarchyPager("/",
			&container.ListBlobsHierarchyOptions{Prefix: optional(prefix), Marker: optional(token), Include: include}).NextPage(ctx)
		if err != nil {
			return nil, page, err
		}
		items, page.next = value(output.Segment).BlobItems, value(output.NextMarker)
		for _, folder := range value(output.Segment).BlobPrefixes {
			page.folders = append(page.folders, value(folder.Name))
		}
	}
	// An account with a hierarchical namespace lists its directories as blobs.
	isDirectory := func(item *container.BlobItem) bool { return metadataValue(item.Metadata, "hdi_isfolder") == "true" }
	return slices.DeleteFunc(items, isDirectory), page, nil
}

func (a *azureService) page(ctx context.Context, prefix string, deep bool, token string) (listingPage, error) {
	items, page, err := a.items(ctx, prefix, deep, token)
	for _, item := range items {
		page.objects = append(page.objects, azureItem(item))
	}
	return page, err
}

func (a *azureService) revisions(ctx context.Context, key string) (revisions []Object, _ error) {
	pages := a.client.NewListBlobsFlatPager(
		&container.ListBlobsFlatOptions{Prefix: &key, Include: container.ListBlobsInclude{Versions: true}})
	// The key sorts before every other key that starts with it.
	for past := false; !past && pages.More(); {
		output, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, item := range value(output.Segment).BlobItems {
			if value(item.Name) != key {
				past = true
			} else if item.VersionID != nil && !value(item.IsCurrentVersion) {
				revision := azureItem(item)
				revision.Revision = *item.VersionID
				revisions = append(revisions, revision)
			}
		}
	}
	return revisions, nil
}

func (a *azureService) properties(ctx context.Context, key string) (Object, blob.GetPropertiesResponse, error) {
	output, err := a.client.NewBlobClient(key).GetProperties(ctx, &blob.GetPropertiesOptions{CPKInfo: a.customerKey})
	if err != nil {
		return Object{}, output, err
	}
	return azureObject(key, output.ContentLength, output.LastModified, output.ETag), output, nil
}

func (a *azureService) head(ctx context.Context, key string) (Object, error) {
	object, _, err := a.properties(ctx, key)
	return object, err
}

func (a *azureService) get(ctx context.Context, key, revision string) (_ io.ReadCloser, _ Object, err error) {
	client := a.client.NewBlobClient(key)
	if revision != "" {
		if client, err = client.WithVersionID(revision); err != nil {
			return nil, Object{}, err
		}
	}
	output, err := client.DownloadStream(ctx, &blob.DownloadStreamOptions{CPKInfo: a.customerKey})
	if err != nil {
		return nil, Object{}, err
	}
	return output.Body, azureObject(key, output.ContentLength, output.LastModified, output.ETag), nil
}

// azureCondition holds for the given version, or for a missing blob if that is empty.
func azureCondition(version string) *blob.AccessConditions {
	condition := &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}
	if version != "" {
		condition = &blob.ModifiedAccessConditions{IfMatch: new(azcore.ETag(quote(version)))}
	}
	return &blob.AccessConditions{ModifiedAccessConditions: condition}
}

func (a *azureService) imitate(ctx context.Context, like string, wholly bool) (Object, putFunc, error) {
	options := blockblob.UploadOptions{CPKInfo: a.customerKey}
	var headers blob.HTTPHeaders
	put := func(ctx context.Context, key, old string, data []byte) (string, error) {
		headers.BlobContentType = new(contentTypeOr(value(headers.BlobContentType), data))
		headers.BlobContentEncoding = optional(encodingOf(value(headers.BlobContentEncoding), data))
		options.HTTPHeaders, options.AccessConditions = &headers, azureCondition(old)
		options.TransactionalValidation = blob.TransferValidationTypeMD5(md5Sum(data))
		output, err := a.client.NewBlockBlobClient(key).Upload(ctx, streaming.NopCloser(bytes.NewReader(data)), &options)
		return unquote(string(value(output.ETag))), err
	}
	if like == "" {
		return Object{}, put, nil
	}
	object, model, err := a.properties(ctx, like)
	if err != nil {
		return Object{}, nil, err
	}
	if model.EncryptionScope != nil {
		options.CPKScopeInfo = &blob.CPKScopeInfo{EncryptionScope: model.EncryptionScope}
	}
	if !wholly {
		return object, put, nil
	}
	headers, options.Metadata = blob.ParseHTTPHeaders(model), model.Metadata
	headers.BlobContentMD5 = nil
	if model.AccessTier != nil && !value(model.AccessTierInferred) {
		options.Tier = new(blob.AccessTier(*model.AccessTier))
	}
	if value(model.TagCount) > 0 {
		options.Tags, err = a.tags(ctx, like)
	}
	return object, put, err
}

func (a *azureService) tags(ctx context.Context, key string) (map[string]string, error) {
	output, err := a.client.NewBlobClient(key).GetTags(ctx, nil)
	tags := map[string]string{}
	for _, tag := range output.BlobTagSet {
		tags[value(tag.Key)] = value(tag.Value)
	}
	return tags, err
}

func (a *azureService) remove(ctx context.Context, old Object) error {
	var options blob.DeleteOptions
	if old.Version != "" {
		options.AccessConditions = azureCondition(old.Version)
	}
	_, err := a.client.NewBlobClient(old.Key).Delete(ctx, &options)
	return err
}
