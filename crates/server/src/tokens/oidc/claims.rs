//! From the claims of a verified token to a user, if the issuer's rules let them in.

use crdplane_cluster::access::User;
use crdplane_object::{Map, Str, Value, go, value};

use super::expression::{self, Expression};

/// Where one part of an identity comes from.
#[derive(Default)]
pub enum Source {
    #[default]
    Nowhere,
    Claim {
        name: Str,
        prefix: Str,
    },
    Expression(Expression),
}

pub struct Rule {
    pub expression: Expression,
    pub message: String,
}

#[derive(Default)]
pub struct Mapping {
    pub username: Source,
    pub groups: Source,
    pub uid: Source,
    pub extra: Vec<(Str, Expression)>,
    pub required: Vec<(Str, Str)>,
    pub claim_rules: Vec<Rule>,
    pub user_rules: Vec<Rule>,
}

impl Mapping {
    pub fn user(&self, claims: &Value) -> Result<User, String> {
        let claims = &with_doubles(claims.clone());
        let mut user = User {
            name: self.username(claims)?,
            groups: self.groups(claims)?,
            uid: self.uid.text(claims, "uid", "claim")?,
            ..User::default()
        };
        if let Some(id) = claims["jti"].as_str().filter(|id| !id.is_empty()) {
            user = user.with_credential_id(format!("JTI={id}"));
        }
        for (key, expression) in &self.extra {
            let values = expression
                .strings(claims)
                .map_err(|why| format!("error evaluating extra claim expression: {}: {why}", expression.source))?;
            user.extra.extend((!values.is_empty()).then(|| (key.clone(), values)));
        }
        for (name, wanted) in &self.required {
            let found = claims.get(name).ok_or_else(|| format!("required claim {name} not present in ID token"))?;
            if found.as_str() != Some(wanted) {
                let found = go::display(found);
                return Err(format!("required claim {name} value does not match. Got = {found}, want = {wanted}"));
            }
        }
        enforce(&self.claim_rules, claims)
            .map_err(|why| format!("error evaluating claim validation expression: {why}"))?;
        let extra: Map = user.extra.clone().into_iter().collect();
        let shown = value!({"username": &user.name, "uid": &user.uid, "groups": user.groups.clone(), "extra": extra});
        enforce(&self.user_rules, &shown)
            .map_err(|why| format!("error evaluating user info validation rule: {why}"))?;
        Ok(User { uid: user.uid, extra: user.extra, ..User::authenticated(user.name, user.groups) })
    }

    fn username(&self, claims: &Value) -> Result<Str, String> {
        let name = self.username.text(claims, "username", "claims")?;
        match &self.username {
            Source::Expression(_) if name.is_empty() => Err("empty username via CEL expression is not allowed".into()),
            Source::Claim { name, .. }
                if name == "email" && claims.get("email_verified").is_some_and(|it| !it.is_true()) =>
            {
                Err("email not verified".into())
            }
            _ => Ok(name),
        }
    }

    fn groups(&self, claims: &Value) -> Result<Vec<Str>, String> {
        match &self.groups {
            Source::Nowhere => Ok(Vec::new()),
            Source::Expression(expression) => {
                expression.strings(claims).map_err(|why| format!("error evaluating group claim expression: {why}"))
            }
            // Without its groups, the user might pass a rule that is meant to keep one of them out.
            Source::Claim { name, .. } if claims.get(name).is_none() && claims["_claim_names"].get(name).is_some() => {
                Err(format!("the claim {} is a distributed one, which crdplane does not fetch", go::quote(name)))
            }
            Source::Claim { name, prefix } => {
                let fault = || format!("parse groups claim {}: not a string or a list of strings", go::quote(name));
                let groups = expression::strings(&claims[name.as_str()]).ok_or_else(fault)?;
                Ok(groups.iter().map(|group| format!("{prefix}{group}").into()).collect())
            }
        }
    }
}

impl Source {
    /// `part` and `noun` word the message as kube-apiserver does.
    fn text(&self, claims: &Value, part: &str, noun: &str) -> Result<Str, String> {
        match self {
            Self::Nowhere => Ok(Str::default()),
            Self::Claim { name, prefix } => {
                let fault = |why| format!("parse {part} {noun} {}: {why}", go::quote(name));
                let found = claims.get(name).ok_or_else(|| fault("claim not present"))?;
                Ok(format!("{prefix}{}", found.as_str().ok_or_else(|| fault("not a string"))?).into())
            }
            Self::Expression(expression) => match expression.run(claims) {
                Ok(Some(Value::String(text))) => Ok(text),
                Ok(_) => Err(format!("{part} claim expression must return a string")),
                Err(why) => Err(why),
            }
            .map_err(|why| format!("error evaluating {part} claim expression: {why}")),
        }
    }
}

fn enforce(rules: &[Rule], variable: &Value) -> Result<(), String> {
    for Rule { expression, message } in rules {
        if expression.run(variable)? != Some(Value::Bool(true)) {
            return Err(format!("validation expression '{}' failed: {message}", expression.source));
        }
    }
    Ok(())
}

/// To an expression, every number in a token is a double.
fn with_doubles(mut value: Value) -> Value {
    match &mut value {
        Value::Int(number) => return Value::Float(*number as f64),
        Value::List(items) => items.iter_mut().for_each(|item| *item = with_doubles(item.take())),
        Value::Map(map) => map.values_mut().for_each(|item| *item = with_doubles(item.take())),
        _ => {}
    }
    value
}
