// Facts prints the table of Kubernetes' built-in types that crates/facts embeds:
//
//	go run . > ../../crates/facts/src/table.txt
//
// It reads the modules' source, because list types, enumerations and defaults exist only as comment markers.
// crates/facts/src/table.rs describes the format.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const release = "v0.34.3"

var modules = []string{"k8s.io/api", "k8s.io/apimachinery", "k8s.io/apiextensions-apiserver", "k8s.io/kube-aggregator"}

func main() {
	testdata := flag.Bool("testdata", false, "print the folder of k8s.io/api's serialised examples instead")
	flag.Parse()
	log.SetFlags(0)
	folders := download()
	if *testdata {
		fmt.Println(filepath.Join(folders["k8s.io/api"], "testdata", "HEAD"))
		return
	}

	t := table{source: source{folders: folders, packages: map[string]*pkg{}}, blocks: map[string]string{}}
	for _, path := range stablePackages(folders["k8s.io/api"]) {
		for _, declared := range t.load(path).types {
			if declared.isKind() || declared.id() == "meta.k8s.io/v1.WatchEvent" {
				t.add(declared)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(t.blocks)) {
		fmt.Print(t.blocks[id])
	}
}

// download returns each module's folder in the module cache.
func download() map[string]string {
	folders := map[string]string{}
	for _, module := range modules {
		command := exec.Command("go", "mod", "download", "-json", module+"@"+release)
		command.Dir = os.TempDir()
		output, err := command.Output()
		if err != nil {
			log.Fatalf("cannot download %s: %v\n%s", module, err, output)
		}
		var found struct{ Dir string }
		check(json.Unmarshal(output, &found))
		folders[module] = found.Dir
	}
	return folders
}

func stablePackages(api string) []string {
	paths := []string{
		"k8s.io/apimachinery/pkg/apis/meta/v1",
		"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1",
		"k8s.io/kube-aggregator/pkg/apis/apiregistration/v1",
	}
	folders, err := filepath.Glob(filepath.Join(api, "*", "v[0-9]"))
	check(err)
	for _, folder := range folders {
		paths = append(paths, "k8s.io/api"+filepath.ToSlash(strings.TrimPrefix(folder, api)))
	}
	return paths
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
