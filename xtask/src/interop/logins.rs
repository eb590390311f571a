//! OIDC and the webhooks for tokens and rights. A server's answers must be those recorded from kube-apiserver.

mod company;

use std::fmt::Write;

use anyhow::{Result, ensure};
use crdplane_conformance::{Client, Request, Server, wait_until};
use crdplane_object::{Release, Value, json, value};

use self::company::Company;
use crate::{project, reference};

const RECORDING: &str = "conformance/logins/answers.txt";
const RECORDED: Release = Release::OLDEST;
const ALGORITHMS: [&str; 9] = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512"];
const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";

type Start<'a> = &'a dyn Fn(&[&str]) -> Result<Server>;

fn of_reference() -> Result<String> {
    transcript(&|flags| reference::api_server(RECORDED, &crate::etcd::oldest()?, flags))
}

fn compare(found: &str) -> Result<()> {
    let recorded = std::fs::read_to_string(project::path(RECORDING))?;
    let differing = recorded.lines().zip(found.lines()).filter(|(recorded, found)| recorded != found);
    let report: Vec<_> = differing.map(|(recorded, found)| format!("- {recorded}\n+ {found}\n")).collect();
    ensure!(recorded == found, "the answers differ from {RECORDING}:\n{}", report.concat());
    Ok(())
}

pub fn record() -> Result<()> {
    Ok(std::fs::write(project::path(RECORDING), of_reference()?)?)
}

pub fn on_reference() -> Result<()> {
    compare(&of_reference()?)
}

pub fn check() -> Result<()> {
    let own = ["--service-account-issuer=https://localhost", &format!("--kubernetes-version={RECORDED}")];
    compare(&transcript(&|flags| project::serve(&[flags, &own].concat()))?)
}

fn transcript(start: Start<'_>) -> Result<String> {
    let mut company = Company::start()?;
    let lines = by_flags(&mut company, start)? + &by_files(&mut company, start)?;
    Ok(lines.replace(&company.url, "ISSUER"))
}

/// Questions to one server, and its answers so far.
struct Talk<'a> {
    company: &'a mut Company,
    admin: Client,
    lines: String,
    _server: Server,
}

impl<'a> Talk<'a> {
    fn begin(company: &'a mut Company, start: Start<'_>, flags: &[String]) -> Result<Self> {
        let server = start(&flags.iter().map(String::as_str).collect::<Vec<_>>())?;
        let mut talk = Self { company, admin: server.client()?, lines: String::new(), _server: server };
        talk.until_accepted(&value!({}))?;
        Ok(talk)
    }

    fn note(&mut self, name: &str, answer: impl std::fmt::Display) -> Result<()> {
        Ok(writeln!(self.lines, "{name}\t{answer}")?)
    }

    /// A good token, but for `changes`. A claim that is null is left out.
    fn token(&mut self, changes: &Value) -> Result<String> {
        let mut claims = value!({"sub": "ada", "email": "ada@example.com", "tenant": "ours", "groups": ["staff"]});
        changes["claims"]
            .entries()
            .for_each(|(name, claim)| claims.set_or_remove(name, Some(claim).filter(|it| !it.is_null())));
        let mut order = value!({"client": "RS256"});
        changes.entries().for_each(|(name, setting)| order.set(name, setting));
        order.set("claims", claims);
        Ok(self.company.ask("/issue", &order)?.text().to_owned())
    }

    fn send(&mut self, token: &str, line: &str, body: Option<&Value>, user: Option<&str>) -> (u16, Value) {
        let (method, path) = line.split_once(' ').unwrap_or_default();
        let bearer = (!token.is_empty()).then(|| ("authorization".into(), format!("Bearer {token}")));
        let headers = bearer.into_iter().chain(user.map(|user| ("impersonate-user".into(), user.into()))).collect();
        let request = Request {
            method: method.into(),
            path: path.into(),
            headers,
            body: body.map(json::to_vec),
            anonymous: true,
        };
        let reply = self.admin.send(&request);
        (reply.status, reply.body())
    }

    /// kube-apiserver learns of keys and rules in the background.
    fn until_accepted(&mut self, changes: &Value) -> Result<String> {
        let token = self.token(changes)?;
        wait_until("an ID token is accepted", || Ok(self.send(&token, "GET /version", None, None).0 == 200))?;
        Ok(token)
    }

    fn review(&mut self, name: &str, token: &str, audiences: &[&str]) -> Result<()> {
        let review = value!({"spec": {"token": token, "audiences": audiences.to_vec()}});
        let mut status = self.admin.create("/apis/authentication.k8s.io/v1/tokenreviews", &review)?["status"].clone();
        // The present time follows.
        if let Some((start, _)) = status["error"].text().split_once(" current time ") {
            status.set("error", format!("{start} current time ..."));
        }
        let code = self.send(token, "GET /version", None, None).0;
        self.note(name, format!("{code} {status}"))
    }

    fn review_all(&mut self, cases: &Value) -> Result<()> {
        cases
            .entries()
            .try_for_each(|(name, changes)| self.token(changes).and_then(|token| self.review(name, &token, &[])))
    }

    /// The answer to a request, and each distinct question that the webhooks got for it.
    fn request(&mut self, token: &str, line: &str, body: Option<&Value>, user: Option<&str>) -> Result<()> {
        self.company.ask("/reviews", &value!({}))?;
        let (code, answer) = self.send(token, line, body, user);
        let shown = match answer.kind() {
            _ if answer.as_str().is_some() => &answer,
            "Status" => &answer["message"],
            _ => &answer["status"],
        };
        let reviews = self.company.ask("/reviews", &value!({}))?;
        let mut asked: Vec<_> =
            reviews.items().iter().map(|it| value!([it.api_version(), it.kind(), &it["spec"]])).collect();
        asked.dedup();
        self.note(line, format!("{code} {shown} {}", Value::from(asked)))
    }

    fn rights(&mut self, token: &str) -> Result<()> {
        for name in ["allowed", "allowed", "denied", "undecided", "torn", "broken"] {
            self.request(token, &format!("GET /api/v1/namespaces/default/configmaps/{name}"), None, None)?;
        }
        for line in [
            "GET /api/v1/namespaces/denied/pods?labelSelector=a%3Db,!c,d%3E1&fieldSelector=spec.nodeName!%3Dn",
            "GET /apis/apps/v1/namespaces/allowed/deployments/denied/scale",
            "GET /metrics",
            "GET /api",
        ] {
            self.request(token, line, None, None)?;
        }
        for user in ["allowed", "denied"] {
            self.request(token, "GET /api/v1/namespaces/default/secrets/allowed", None, Some(user))?;
        }
        for name in ["denied", "broken", "allowed"] {
            let review = value!({"spec": {"resourceAttributes": {"verb": "get", "resource": "pods", "name": name}}});
            self.request(token, "POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews", Some(&review), None)?;
        }
        let role = value!({"metadata": {"name": "wide"}, "rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]});
        self.request(token, &format!("POST {RBAC}/namespaces/allowed/roles"), Some(&role), None)
    }
}

fn by_flags(company: &mut Company, start: Start<'_>) -> Result<String> {
    let certified = value!({"client-certificate": "caller.crt", "client-key": "caller.key"});
    let flags = [
        format!("--oidc-issuer-url={}", company.url),
        format!("--oidc-ca-file={}", company.path("ca.crt")),
        "--oidc-client-id=RS256".into(),
        "--oidc-groups-claim=groups".into(),
        "--oidc-groups-prefix=oidc:".into(),
        "--oidc-required-claim=tenant=ours".into(),
        format!(
            "--authentication-token-webhook-config-file={}",
            company.webhook("authenticate", value!({"token": "server-token"}))?
        ),
        "--authorization-mode=RBAC,Webhook".into(),
        format!("--authorization-webhook-config-file={}", company.webhook("authorize", certified)?),
    ];
    let mut talk = Talk::begin(company, start, &flags)?;
    talk.admin.create("/api/v1/namespaces", &value!({"metadata": {"name": "allowed"}}))?;
    talk.review_all(&value!({
        "good": {},
        "with an ID": {"claims": {"jti": "abc"}},
        "one group": {"claims": {"groups": "solo"}},
        "no groups": {"claims": {"groups": null}},
        "expired": {"expiresAt": 1_000_000_000},
        "not valid yet": {"claims": {"nbf": 4_000_000_000_i64}},
        "another audience": {"client": "elsewhere"},
        "another key": {"forged": true},
        "another tenant": {"claims": {"tenant": "theirs"}},
        "no tenant": {"claims": {"tenant": null}},
    }))?;
    let good = talk.token(&value!({}))?;
    talk.review("for a third party", &good, &["others"])?;
    for token in ["known", "for-others", "explained", "unknown"] {
        talk.review(token, token, &[])?;
        talk.review(&format!("{token}, for a third party"), token, &["others"])?;
    }
    talk.request("fresh", "GET /version", None, None)?;
    talk.rights("known")?;

    talk.company.ask("/rotate", &value!({}))?;
    let renewed = talk.until_accepted(&value!({}))?;
    talk.review("a new key", &renewed, &[])?;
    wait_until("the withdrawn key is refused", || Ok(talk.send(&good, "GET /version", None, None).0 == 401))?;
    Ok(talk.lines)
}

fn authentication(company: &Company, tenant: &str) -> Result<String> {
    let issuer = value!({
        "url": &company.url,
        "certificateAuthority": &company.authority,
        "audiences": ALGORITHMS.to_vec(),
        "audienceMatchPolicy": "MatchAny",
    });
    let authenticator = value!({
        "issuer": issuer,
        "claimValidationRules": [
            {"expression": "claims.?email_verified.orValue(true) == true", "message": "verify your address"},
            {"expression": "claims.exp - claims.iat <= 86400", "message": "it lasts too long"},
            {"claim": "tenant", "requiredValue": tenant},
        ],
        "claimMappings": {
            "username": {"expression": "claims.email.split('@')[0]"},
            "groups": {"expression": "claims.?groups.orValue([])"},
            "uid": {"claim": "sub"},
            "extra": [{"key": "example.com/desks", "valueExpression": "claims.?desks.orValue('')"}],
        },
        "userValidationRules": [{"expression": "user.groups.all(g, !g.startsWith('system:'))", "message": "reserved"}],
    });
    let configuration = value!({
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "AuthenticationConfiguration",
        "anonymous": {"enabled": true, "conditions": [{"path": "/livez"}]},
        "jwt": [authenticator],
    });
    company.write("authentication", &configuration)
}

fn by_files(company: &mut Company, start: Start<'_>) -> Result<String> {
    let webhook = value!({
        "timeout": "10s",
        "subjectAccessReviewVersion": "v1",
        "matchConditionSubjectAccessReviewVersion": "v1",
        "failurePolicy": "Deny",
        "connectionInfo": {"type": "KubeConfigFile", "kubeConfigFile": company.path("authorize")},
        "matchConditions": [{"expression": "has(request.resourceAttributes)"}, {"expression": "request.user != 'allowed'"}],
    });
    let authorization = value!({
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "AuthorizationConfiguration",
        "authorizers": [{"type": "Webhook", "name": "company", "webhook": webhook}, {"type": "RBAC", "name": "rbac"}],
    });
    let flags = [
        format!("--authentication-config={}", authentication(company, "ours")?),
        format!("--authorization-config={}", company.write("authorization", &authorization)?),
    ];
    let mut talk = Talk::begin(company, start, &flags)?;
    talk.admin.create("/api/v1/namespaces", &value!({"metadata": {"name": "allowed"}}))?;
    for name in ALGORITHMS {
        talk.review_all(&value!({name: {"client": name}}))?;
    }
    talk.review_all(&value!({
        "with desks": {"claims": {"desks": ["a", "", "b"]}},
        "desks that are no text": {"claims": {"desks": 1}},
        "unverified": {"claims": {"email_verified": false}},
        "lasting": {"expiresAt": 4_000_000_000_i64},
        "no address": {"claims": {"email": null}},
        "an empty name": {"claims": {"email": "@example.com"}},
        "a group of the system": {"claims": {"groups": ["system:masters"]}},
        "none of the audiences": {"client": "elsewhere"},
        "another key on a curve": {"client": "ES512", "forged": true},
    }))?;
    for line in ["GET /livez", "GET /version"] {
        talk.request("", line, None, None)?;
    }
    let good = talk.token(&value!({}))?;
    talk.rights(&good)?;

    authentication(talk.company, "merged")?;
    talk.until_accepted(&value!({"claims": {"tenant": "merged"}}))?;
    talk.review_all(&value!({"after a reload": {"claims": {"jti": "new"}}}))?;
    Ok(talk.lines)
}
