//! The files for encryption, authentication and authorization. `cargo xtask interop logins` has a real provider.

use std::fs;
use std::path::Path;
use std::process::Command;

use crdplane_object::value;
use tempfile::TempDir;

use crate::BINARY;
use crate::widgets::serve_folder;

const KEY: &str = "c2l4dGVlbiBieXRlIGtleQ==";
const OTHER_KEY: &str = "YW5vdGhlciAxNiBieXRlcw==";

/// Writes a configuration, and returns the flag that names it.
fn flag(folder: &Path, kind: &str, content: &str) -> String {
    let path = folder.join(kind);
    fs::write(&path, format!("apiVersion: apiserver.config.k8s.io/v1\nkind: {kind}Configuration\n{content}")).unwrap();
    let name = if kind == "Encryption" { "encryption-provider".into() } else { kind.to_lowercase() };
    format!("--{name}-config={}", path.display())
}

/// Why a server does not start.
fn refusal(flags: &[&str]) -> String {
    let output = Command::new(BINARY).arg("run").args(flags).args(["--", "true"]).output().unwrap();
    assert!(matches!(output.status.code(), Some(2 | 3)), "{flags:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn no_file_holds_a_secret_and_only_its_key_opens_the_folder() {
    const SECRETS: &str = "/api/v1/namespaces/default/secrets";
    const CONTENT: &str = "aHVudGVyMmh1bnRlcjI=";
    let (data, shelf) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let keyed = |secret: &str| {
        let providers = format!("[{{aescbc: {{keys: [{{name: a, secret: {secret}}}]}}}}, {{identity: {{}}}}]");
        flag(shelf.path(), "Encryption", &format!("resources: [{{resources: [secrets], providers: {providers}}}]"))
    };
    let shows_content = || {
        let mut files = fs::read_dir(&data).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
        files.any(|bytes| String::from_utf8_lossy(&bytes).contains(CONTENT))
    };
    let add = |flags: &[&str], name: &str| {
        let server = serve_folder(data.path(), flags);
        let mut client = server.client().unwrap();
        client.create(SECRETS, &value!({"metadata": {"name": name}, "data": {"pin": CONTENT}})).unwrap();
        client.get(SECRETS).body()["items"].items().iter().filter(|secret| secret["data"]["pin"] == CONTENT).count()
    };
    assert!(add(&[], "plain") == 1 && shows_content());
    assert_eq!(add(&[&keyed(KEY)], "encrypted"), 2);
    let folder = format!("--data-dir={}", data.path().display());
    let mut save = Command::new(BINARY);
    save.args(["snapshot", "save", &folder]).arg(data.path().join("snapshot"));
    assert_eq!(save.output().unwrap().status.code(), Some(3));
    assert!(save.arg(keyed(KEY)).output().unwrap().status.success() && !shows_content());

    assert!(refusal(&[&folder]).contains("the aescbc key \"a\", which is not in"));
    assert!(refusal(&[&folder, &keyed(OTHER_KEY)]).contains("the aescbc key \"a\", whose secret is another"));
    assert_eq!(add(&[&keyed(KEY)], "later"), 3);
}

#[test]
fn a_faulty_file_stops_the_start_and_its_keys_are_not_quoted() {
    let folder = TempDir::new().unwrap();
    let rule = |names: &str, provider: &str| format!("resources: [{{resources: {names}, providers: [{provider}]}}]");
    let keys = |entry: String| rule("[secrets]", &format!("{{aesgcm: {{keys: [{entry}]}}}}"));
    let issuer = |more: &str| format!("jwt: [{{issuer: {{url: 'https://127.0.0.1:1', audiences: [a]}}, {more}}}]");
    for (kind, content, cause) in [
        ("Encryption", "resources: []".into(), "resources: Required value"),
        ("Encryption", rule("[Secrets]", "{identity: {}}"), "capital letters"),
        ("Encryption", rule("['*']", "{identity: {}}"), "'*.*' for everything"),
        ("Encryption", rule("['*.', secrets]", "{identity: {}}"), "masked by an earlier wildcard"),
        ("Encryption", rule("[secrets]", "{kms: {name: a}}"), "no kms provider"),
        ("Encryption", rule("[secrets]", "{}"), "exactly one of"),
        ("Encryption", keys(format!("{{name: a, secret: AAAA{KEY}}}")), "keys[0].secret: Invalid value: \"REDACTED\""),
        (
            "Encryption",
            keys(format!("{{name: a, secret:{KEY}}}")),
            "unknown field resources[0].providers[0].aesgcm.keys[0].",
        ),
        ("Encryption", keys(KEY.into()), "keys[0] must be of type object"),
        ("Encryption", keys(format!("*{KEY}")), "line 3 is not valid YAML"),
        ("Authentication", issuer("claimValidationRule: []"), "unknown field jwt[0].claimValidationRule"),
        ("Authentication", issuer("claimMappings: {username: {claim: sub}}"), "username.prefix: Required value"),
        ("Authentication", issuer("claimMappings: {username: {expression: claims.email}}"), "claims.email_verified"),
        ("Authentication", issuer("userValidationRules: [{expression: user.name == ''}]"), "undefined field 'name'"),
        ("Authentication", issuer("").replace("https", "http"), "URL scheme must be https"),
        ("Authorization", "authorizers: []".into(), "at least one authorization mode"),
        ("Authorization", "authorizers: [{type: Webhook, name: a}]".into(), "webhook.failurePolicy"),
    ] {
        let said = refusal(&[&flag(folder.path(), kind, &content)]);
        assert!(said.contains(cause) && !said.contains(&KEY[..20]), "{content}: {said}");
    }
    for flag in ["--authorization-mode=Webhook", "--authorization-webhook-config-file=unread"] {
        assert!(refusal(&[flag]).contains("need each other"));
    }
    assert!(refusal(&["--oidc-groups-claim=groups"]).contains("--oidc-issuer-url"));
}
