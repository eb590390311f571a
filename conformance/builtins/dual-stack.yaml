# The Services from which `cargo xtask interop spoiled-dual-stack` starts. Each names its addresses, so both servers agree.
{apiVersion: v1, kind: Service, metadata: {name: both}, spec: {ipFamilyPolicy: RequireDualStack, ipFamilies: [IPv4, IPv6], clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9, "fd00::9"], ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: preferred}, spec: {ipFamilyPolicy: PreferDualStack, clusterIP: "fd00::a", clusterIPs: ["fd00::a", 10.0.0.10], ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: single}, spec: {ipFamilyPolicy: SingleStack, ipFamilies: [IPv6], clusterIP: "fd00::b", ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {ipFamilyPolicy: PreferDualStack, clusterIP: None, selector: {a: b}}}
---
{apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: a.example.com, ports: [{port: 80}]}}
