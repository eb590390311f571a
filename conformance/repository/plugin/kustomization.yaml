generators: [generator.yaml]
