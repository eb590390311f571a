package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// gateTable has a line for each feature gate, with its state in each release.
func gateTable(releases []string) (text []byte) {
	states := map[string][]string{}
	for index, release := range releases {
		for name, state := range gatesOf(release) {
			if states[name] == nil {
				states[name] = slices.Repeat([]string{"-"}, len(releases))
			}
			states[name][index] = state
		}
	}
	for _, name := range slices.Sorted(maps.Keys(states)) {
		text = append(text, append(line{name}, states[name]...).String()...)
	}
	return text
}

// gatesOf reads upstream's generated list, in which each gate's stages come oldest first and end with their version.
func gatesOf(release string) map[string]string {
	folder := download("k8s.io/kubernetes", "v"+release)
	list, err := os.ReadFile(filepath.Join(folder, "test/compatibility_lifecycle/reference/versioned_feature_list.yaml"))
	check(err)
	states, stage := map[string]string{}, map[string]string{}
	for entry := range strings.Lines(string(list)) {
		key, value, _ := strings.Cut(strings.Trim(entry, "- \n"), ": ")
		stage[key] = strings.Trim(value, `"`)
		if key == "version" && minorNumber(stage[key]) <= minorNumber(release) {
			states[stage["name"]] = strings.ToLower(stage["preRelease"]) +
				map[string]string{"true": ",on", "false": ",off"}[stage["default"]] +
				map[string]string{"true": ",locked"}[stage["lockToDefault"]]
		}
	}
	return states
}

func minorNumber(version string) int {
	number, err := strconv.Atoi(strings.Split(version, ".")[1])
	check(err)
	return number
}
