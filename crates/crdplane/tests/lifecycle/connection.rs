//! Reaching a cluster as kubectl does.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::channel;
use std::{fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_object::{Value, value};

use super::site::{Ran, SIZE, Site, parse};

fn kubeconfig(site: &Site) -> Value {
    parse(&fs::read_to_string(&site.kubeconfig).unwrap())
}

#[test]
fn the_kubeconfigs_proxy_is_used_and_the_environments_is_not_for_this_machine() {
    let site = Site::on_crdplane();
    let (proxy, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let (url, mut config) = (format!("http://{}", proxy.local_addr().unwrap()), kubeconfig(&site));
    let server = config["clusters"][0]["cluster"]["server"].text().trim_start_matches("https://").to_owned();
    let expected = format!("CONNECT {server} HTTP/1.1");
    thread::spawn(move || {
        for mut near in proxy.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&near).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            sender.send(head[0].clone()).unwrap();
            let far = TcpStream::connect(&server).unwrap();
            near.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            for (mut from, mut to) in [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)] {
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    let run = |line: &str| {
        Ran::new(site.command(line).env("HTTPS_PROXY", &url).env("NO_PROXY", "127.0.0.1,").output().unwrap(), 0)
    };
    run("list");
    assert!(requests.try_recv().is_err());
    config.entry("clusters").items_mut()[0].entry("cluster").set("proxy-url", &url);
    site.file("proxied", &[&config]);
    run("list --kubeconfig proxied");
    assert_eq!(requests.try_recv().unwrap(), expected);
}

#[test]
fn a_missing_file_in_the_list_is_passed_over_unless_all_are() {
    let site = Site::on_crdplane();
    site.file("blank", &[&value!({"apiVersion": "v1", "kind": "Config", "current-context": ""})]);
    let run = |list: &str, code| Ran::new(site.command("list").env("KUBECONFIG", list).output().unwrap(), code);
    run(&format!("missing:blank::{}", site.kubeconfig.display()), 0);
    run("missing:absent", 3).says("missing");
    for user in [
        "{token: hunter2",
        "{token: *hunter2}",
        "{token: !!int hunter2}",
        "{token: !hunter2 [a]}",
        "{hunter2: a, hunter2: b}",
        "{exec: {interactiveMode: hunter2}}",
        "hunter2",
    ] {
        fs::write(site.folder.path().join("torn"), format!("users:\n- name: a\n  user: {user}\n")).unwrap();
        run("torn", 3).says("torn: cannot be parsed").never_says("hunter2");
    }
}

#[test]
fn a_credential_plugin_runs_once_and_again_when_its_answer_expires() {
    let site = Site::on_crdplane();
    let mut config = kubeconfig(&site);
    let user = config["users"][0]["user"].clone();
    let pem = |key: &str| String::from_utf8(BASE64_STANDARD.decode(user[key].text()).unwrap()).unwrap();
    let certificate =
        value!({"clientCertificateData": pem("client-certificate-data"), "clientKeyData": pem("client-key-data")});
    let issued = parse(&site.run("kubeconfig --user a --group system:masters", 0).out);
    let token = |expiry: &str| value!({"token": &issued["users"][0]["user"]["token"], "expirationTimestamp": expiry});
    let exec = value!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", "echo >>runs; cat answer"]});
    config.entry("users").items_mut()[0].set("user", value!({"exec": exec}));
    site.file("plugged", &[&config]);
    for (status, is_once) in
        [(certificate, true), (token("2999-01-01T00:00:00Z"), true), (token("2001-01-01T00:00:00Z"), false)]
    {
        fs::write(site.folder.path().join("runs"), "").unwrap();
        fs::write(site.folder.path().join("answer"), value!({"kind": "ExecCredential", "status": status}).to_string())
            .unwrap();
        site.run("list -n NS --kubeconfig plugged", 0);
        assert_eq!(site.read("runs") == "\n", is_once);
    }
}

#[test]
fn a_namespace_or_name_that_matches_nothing_is_an_error() {
    let site = Site::new();
    let crd = site.definition(&[("v1*", SIZE)]);
    site.define(&crd);
    site.add("v1", "a", value!({}));
    site.file("a.yaml", &[&crd]);
    site.run("export CRD --to saved", 0);
    for command in ["list", "doctor", "diff cluster a.yaml", "trace CRD", "export CRD --to other", "restore saved"] {
        site.run(&format!("{command} -n misspelt"), 3).says("namespace \"misspelt\"");
    }
    site.run("trace CRD/misspelt -n NS", 3).says("no Widget \"misspelt\"");
}
