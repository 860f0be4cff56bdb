package locks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	clusterTimeout = 20 * time.Second
	maxReplySize   = 64 << 20
)

// Pods asks a Kubernetes cluster about the pods that locks name. It uses kubectl's current context, or the service account in a pod.
type Pods struct {
	claims  []podClaim
	cluster func() (*cluster, error)
}

// A podClaim is the operator's word that a hostname like this is that of a pod in the namespace.
type podClaim struct{ namespace, glob string }

// NewPods takes the operator's pods as "NAMESPACE/GLOB". It makes no request.
func NewPods(owned []string) (*Pods, error) {
	pods := &Pods{cluster: sync.OnceValues(connect)}
	label := regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`)
	for _, value := range owned {
		namespace, glob, _ := strings.Cut(value, "/")
		if _, err := path.Match(glob, ""); err != nil || glob == "" || !label.MatchString(namespace) {
			return nil, fmt.Errorf("%q is not NAMESPACE/GLOB, such as 'pulumi/*-workspace-0'", value)
		}
		pods.claims = append(pods.claims, podClaim{namespace, glob})
	}
	return pods, nil
}

// Testify says whether the pod that took lock is gone. It has nothing to say of a hostname that the operator has not claimed.
func (p *Pods) Testify(ctx context.Context, lock Lock) Judgement {
	var result Judgement
	for _, claim := range p.claims {
		if matched, _ := path.Match(claim.glob, lock.Host); !matched || lock.Host == "" || lock.Since.IsZero() {
			continue
		}
		c, err := p.cluster()
		if err == nil {
			result, err = c.judge(ctx, lock, claim.namespace)
		}
		if err != nil {
			return Judgement{Verdict: Unproven, Reason: "the cluster could not say whether its pod is gone: " + err.Error()}
		}
		// It must be gone from every namespace that could hold it.
		if result.Verdict != Dead {
			return result
		}
	}
	return result
}

type cluster struct {
	client *http.Client
	server *url.URL
}

func connect() (*cluster, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout = clusterTimeout
	c := &cluster{}
	if c.server, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return nil, err
	}
	c.client, err = rest.HTTPClientFor(config)
	return c, err
}

func (c *cluster) judge(ctx context.Context, lock Lock, namespace string) (Judgement, error) {
	result := Judgement{Verdict: Dead, Reason: "the pod " + namespace + "/" + lock.Host + " is gone"}
	others := 0
	// A pod's hostname need not be its name, so all are listed.
	for query := (url.Values{"limit": {"500"}}); ; {
		var page struct {
			Kind     string `json:"kind"`
			Metadata struct {
				Continue string `json:"continue"`
			} `json:"metadata"`
			Items []pod `json:"items"`
		}
		if err := c.get(ctx, "namespaces/"+namespace+"/pods", query, &page); err != nil {
			return result, err
		} else if page.Kind != "PodList" {
			return result, errors.New("the reply is not a list of pods")
		}
		for _, p := range page.Items {
			if others++; p.hasHostname(lock.Host) && result.Verdict == Dead {
				result = judgePod(lock, namespace, p)
			}
		}
		if page.Metadata.Continue == "" {
			break
		}
		query.Set("continue", page.Metadata.Continue)
	}
	if others > 0 {
		return result, nil
	}
	// A namespace that does not exist lists as empty, and that is what the wrong cluster looks like.
	return result, c.get(ctx, "namespaces/"+namespace, nil, &struct{}{})
}

func (c *cluster) get(ctx context.Context, resource string, query url.Values, into any) error {
	address := c.server.JoinPath("api/v1", resource)
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return err
	}
	reply, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s on %s answered %s", resource, c.server.Host, reply.Status)
	}
	return json.NewDecoder(io.LimitReader(reply.Body, maxReplySize)).Decode(into)
}
