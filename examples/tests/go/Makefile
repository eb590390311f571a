RELEASES = 1.34 1.35 1.36 1.37

.PHONY: test $(RELEASES)
test: $(RELEASES)

$(RELEASES):
	KUBEBUILDER_ASSETS=$$(crdplane envtest) CRDPLANE_KUBERNETES_VERSION=$@ go test -count=1 ./...
