// Facts writes the tables of Kubernetes' built-in types and feature gates, for the releases in releases.txt:
//
//	go run .
//
// It reads the modules' source, because list types, enumerations and defaults exist only as comment markers.
// crates/facts/src/table.rs and crates/object/src/release/gates.rs describe the formats.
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

const (
	releasesFile = "../../crates/object/src/release/releases.txt"
	gatesFile    = "../../crates/object/src/release/gates.txt"
	tablesFolder = "../../crates/facts/src/tables"
)

var modules = []string{"k8s.io/api", "k8s.io/apimachinery", "k8s.io/apiextensions-apiserver", "k8s.io/kube-aggregator"}

// betaKinds are the beta types that crdplane can serve.
var betaKinds = map[string][]string{
	"admissionregistration/v1beta1": {"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"},
	"certificates/v1beta1":          {"ClusterTrustBundle"},
	"storagemigration/v1beta1":      {"StorageVersionMigration"},
}

func main() {
	testdata := flag.String("testdata", "", "print the folder of k8s.io/api's serialised examples for this release instead")
	flag.Parse()
	log.SetFlags(0)
	if *testdata != "" {
		fmt.Println(filepath.Join(download("k8s.io/api", "v0"+(*testdata)[1:]), "testdata", "HEAD"))
		return
	}

	listed, err := os.ReadFile(releasesFile)
	check(err)
	releases := strings.Fields(string(listed))
	check(os.RemoveAll(tablesFolder))
	check(os.Mkdir(tablesFolder, 0o755))
	var earlier map[string]string
	for _, release := range releases {
		blocks := structsOf(release)
		check(os.WriteFile(filepath.Join(tablesFolder, minorOf(release)+".txt"), differences(earlier, blocks), 0o644))
		earlier = blocks
	}
	check(os.WriteFile(gatesFile, gateTable(releases), 0o644))
}

// minorOf gives 1.36 for 1.36.8.
func minorOf(release string) string { return release[:strings.LastIndex(release, ".")] }

// structsOf returns each struct's lines by its id.
func structsOf(release string) map[string]string {
	folders := map[string]string{}
	for _, module := range modules {
		folders[module] = download(module, "v0"+release[1:])
	}
	t := table{source: source{folders: folders, packages: map[string]*pkg{}}, blocks: map[string]string{}}
	for _, path := range stablePackages(folders["k8s.io/api"]) {
		for _, declared := range t.load(path).types {
			if declared.isKind() || declared.id() == "meta.k8s.io/v1.WatchEvent" {
				t.add(declared)
			}
		}
	}
	for path, kinds := range betaKinds {
		types := t.load("k8s.io/api/" + path).types
		for _, kind := range kinds {
			if types[kind] != nil {
				t.add(types[kind])
				t.add(types[kind+"List"])
			}
		}
	}
	return t.blocks
}

// differences lists the structs that are not as they were.
func differences(earlier, blocks map[string]string) (text []byte) {
	changed := maps.Clone(blocks)
	for id, block := range earlier {
		if blocks[id] == block {
			delete(changed, id)
		} else if blocks[id] == "" {
			changed[id] = id + " removed\n"
		}
	}
	for _, id := range slices.Sorted(maps.Keys(changed)) {
		text = append(text, changed[id]...)
	}
	return text
}

// download returns a module's folder in the module cache.
func download(module, version string) string {
	command := exec.Command("go", "mod", "download", "-json", module+"@"+version)
	command.Dir = os.TempDir()
	output, err := command.Output()
	if err != nil {
		log.Fatalf("cannot download %s: %v\n%s", module, err, output)
	}
	var found struct{ Dir string }
	check(json.Unmarshal(output, &found))
	return found.Dir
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
