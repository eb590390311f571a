// A server for each test, with client-go alone.
package plain_test

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// start runs a server until the test ends, or its process does.
func start(t *testing.T, manifests string) *rest.Config {
	server := exec.Command("crdplane", "run", "--apply", manifests, "--", "sh", "-c", `echo "$KUBECONFIG"; cat`)
	server.Stderr = os.Stderr
	input, output := must(server.StdinPipe()), must(server.StdoutPipe())
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { input.Close(); server.Wait() })
	kubeconfig := must(bufio.NewReader(output).ReadString('\n'))
	return must(clientcmd.BuildConfigFromFlags("", strings.TrimSpace(kubeconfig)))
}

func TestTheSampleIsServed(t *testing.T) {
	client := dynamic.NewForConfigOrDie(start(t, "../../../crontab.yaml"))
	cronTabs := schema.GroupVersionResource{Group: "stable.example.com", Version: "v1", Resource: "crontabs"}
	if _, err := client.Resource(cronTabs).Namespace("default").Get(t.Context(), "nightly", metav1.GetOptions{}); err != nil {
		t.Fatal(err)
	}
}
