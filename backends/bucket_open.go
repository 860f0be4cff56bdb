package backends

import (
	"context"
	"errors"
)

func openBucketURL(context.Context, string) (Store, error) {
	return nil, errors.ErrUnsupported
}
