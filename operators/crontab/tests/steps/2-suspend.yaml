apiVersion: stable.example.com/v1
kind: CronTab
metadata: {name: leap}
spec: {cronSpec: "0 3 29 2 *", image: report, suspend: true}
