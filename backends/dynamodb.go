package backends

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go/logging"
)

// DigestSuffix ends the key of the item in which Terraform keeps a state's MD5.
const DigestSuffix = "-md5"

const (
	keyAttribute = "LockID"
	// An item's version is its text behind withText, or withoutText if it has none.
	withText, withoutText = "=", "none"
)

// OpenTable opens Terraform's DynamoDB lock table in the account of an S3 store, as a store with no times.
// An item's LockID is its key, and its content is its Info, or its Digest if the key ends in [DigestSuffix].
// The endpoint may be empty.
func OpenTable(ctx context.Context, beside Store, name, endpoint string) (Store, error) {
	config, err := AWSConfig(ctx, beside)
	if err != nil {
		return nil, err
	}
	b := &bucket{name: "dynamodb://" + name, watcher: &watcher{patience: stallLimit}}
	b.service = &tableService{name: &name, client: dynamodb.NewFromConfig(config, func(options *dynamodb.Options) {
		options.BaseEndpoint = cmp.Or(optional(endpoint), options.BaseEndpoint)
		options.HTTPClient = b.watcher.overAWS(options.HTTPClient)
		options.Retryer, options.RetryMaxAttempts, options.Logger = aws.NopRetryer{}, 0, logging.Nop{}
	})}
	return &rooted{driver: b}, nil
}

type tableService struct {
	client *dynamodb.Client
	name   *string
}

type item = map[string]types.AttributeValue

func (t *tableService) enforcesConditions() bool { return true }

func (t *tableService) refusal(err error) *refusal { return awsRefusal(err) }

func (t *tableService) permission(doing action) string {
	return "dynamodb:" + map[action]string{listing: "Scan", reading: "GetItem", writing: "PutItem", deleting: "DeleteItem"}[doing]
}

func contentAttribute(key string) string {
	if strings.HasSuffix(key, DigestSuffix) {
		return "Digest"
	}
	return "Info"
}

func textValue(text string) types.AttributeValue { return &types.AttributeValueMemberS{Value: text} }

func textOf(attribute types.AttributeValue) (string, bool) {
	text, ok := attribute.(*types.AttributeValueMemberS)
	return value(text).Value, ok
}

func tableObject(found item) (Object, string) {
	key, _ := textOf(found[keyAttribute])
	content, hasText := textOf(found[contentAttribute(key)])
	if !hasText {
		return Object{Key: key, Version: withoutText}, ""
	}
	return Object{Key: key, Size: int64(len(content)), Version: withText + content}, content
}

// page knows no folders, so it is always deep.
func (t *tableService) page(ctx context.Context, prefix string, _ bool, token string) (listingPage, error) {
	input := &dynamodb.ScanInput{TableName: t.name, ConsistentRead: new(true)}
	if token != "" {
		input.ExclusiveStartKey = item{keyAttribute: textValue(token)}
	}
	output, err := t.client.Scan(ctx, input)
	if err != nil {
		return listingPage{}, err
	}
	var page listingPage
	page.next, _ = textOf(output.LastEvaluatedKey[keyAttribute])
	for _, found := range output.Items {
		if object, _ := tableObject(found); strings.HasPrefix(object.Key, prefix) {
			page.objects = append(page.objects, object)
		}
	}
	return page, nil
}

func (t *tableService) revisions(context.Context, string) ([]Object, error) { return nil, nil }

func (t *tableService) get(ctx context.Context, key, _ string) (io.ReadCloser, Object, error) {
	output, err := t.client.GetItem(ctx,
		&dynamodb.GetItemInput{TableName: t.name, Key: item{keyAttribute: textValue(key)}, ConsistentRead: new(true)})
	if err != nil {
		return nil, Object{}, err
	}
	if len(output.Item) == 0 {
		return nil, Object{}, ErrNotFound
	}
	object, content := tableObject(output.Item)
	return io.NopCloser(strings.NewReader(content)), object, nil
}

func (t *tableService) head(ctx context.Context, key string) (Object, error) {
	_, object, err := t.get(ctx, key, "")
	return object, err
}

// itemCondition holds for the given version, or for a missing item if that is empty.
func itemCondition(key, version string) (expression *string, names map[string]string, values item) {
	names = map[string]string{"#content": contentAttribute(key)}
	switch version {
	case "":
		return new("attribute_not_exists(LockID)"), nil, nil
	case withoutText:
		return new("attribute_exists(LockID) AND NOT attribute_type(#content, :text)"), names, item{":text": textValue("S")}
	}
	return new("#content = :content"), names, item{":content": textValue(strings.TrimPrefix(version, withText))}
}

func (t *tableService) imitate(ctx context.Context, like string, _ bool) (model Object, _ putFunc, err error) {
	if like != "" {
		model, err = t.head(ctx, like)
	}
	return model, t.put, err
}

func (t *tableService) put(ctx context.Context, key, old string, data []byte) (string, error) {
	input := &dynamodb.PutItemInput{TableName: t.name, Item: item{keyAttribute: textValue(key), contentAttribute(key): textValue(string(data))}}
	input.ConditionExpression, input.ExpressionAttributeNames, input.ExpressionAttributeValues = itemCondition(key, old)
	_, err := t.client.PutItem(ctx, input)
	return withText + string(data), err
}

func (t *tableService) remove(ctx context.Context, old Object) error {
	input := &dynamodb.DeleteItemInput{TableName: t.name, Key: item{keyAttribute: textValue(old.Key)}}
	if old.Version != "" {
		input.ConditionExpression, input.ExpressionAttributeNames, input.ExpressionAttributeValues = itemCondition(old.Key, old.Version)
	}
	_, err := t.client.DeleteItem(ctx, input)
	return err
}
