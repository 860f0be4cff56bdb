package lab

import (
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func TestPulumiReachesEveryStoreThroughAProxy(t *testing.T) {
	for name, open := range map[string]func(testing.TB) Bucket{"MinIO": MinIO, "moto": Moto, "GCS": GCS, "Azurite": Azurite} {
		t.Run(name, func(t *testing.T) {
			bucket, proxy := open(t).Proxied(t)
			if stacks := NewProject(t, bucket).Pulumi("stack", "ls"); !strings.Contains(stacks, StackName) {
				t.Errorf("the stack is not listed:\n%s", stacks)
			}
			if proxy.Count(Path(http.MethodGet, "dev.json")) == 0 {
				t.Error("the proxy saw no read of the checkpoint")
			}
		})
	}
}

func TestAWSAccountsAreSeparate(t *testing.T) {
	one, other := NewAWS(t), NewAWS(t)
	one.Query("sns", "CreateTopic", "Name", "alerts")
	if topics := Elements(one.Query("sns", "ListTopics"), "TopicArn"); len(topics) != 1 || !strings.Contains(topics[0], one.Account) {
		t.Errorf("the account holds %v, want its one topic", topics)
	}
	if topics := Elements(other.Query("sns", "ListTopics"), "TopicArn"); len(topics) != 0 {
		t.Errorf("another account sees %v", topics)
	}
}

func TestKubectlReachesTheCluster(t *testing.T) {
	cluster := NewCluster(t)
	NewShell(t, cluster.Env).Must("kubectl", "create", "configmap", "settings")
	if list := cluster.Call(http.MethodGet, "/api/v1/namespaces/"+cluster.Namespace+"/configmaps", ""); !strings.Contains(list, `"settings"`) {
		t.Errorf("the namespace lacks the new object:\n%s", list)
	}
}
