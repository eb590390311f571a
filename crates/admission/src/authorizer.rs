//! CEL's `authorizer`. Each of its values holds what has been said so far of the question to be asked.

use crdplane_builtins::expressions::{AUTHORIZER, DECISION, GROUP_CHECK, PATH_CHECK, RESOURCE_CHECK};
use crdplane_cel::{EvalError, Outcome, Val};
use crdplane_cluster::access::{Action, User};
use crdplane_object::{Value, names, value};

use crate::attempt::Attempt;

/// `authorizer` and `authorizer.requestResource`.
pub fn values<'a>(attempt: &Attempt<'_>) -> [Val<'a>; 2] {
    let resource = attempt.call.resource();
    let question = value!({
        "group": &resource.group,
        "resource": &resource.plural,
        "subresource": attempt.call.subresource,
        "namespace": attempt.namespace,
        "name": attempt.name,
    });
    [Val::opaque(AUTHORIZER, Value::Null), Val::opaque(RESOURCE_CHECK, question)]
}

pub fn call<'a>(attempt: &Attempt<'_>, function: &str, args: &[Val<'a>]) -> Outcome<'a> {
    let said = args.first().and_then(Val::state).unwrap_or(&Value::Null);
    let text = |index: usize| args.get(index).map_or("", Val::text);
    let saying = |type_name, value: Value| {
        let mut question = said.clone();
        question.set(function, value);
        Ok(Val::opaque(type_name, question))
    };
    let fail = |why: &str| Err(EvalError::new(why));
    match function {
        "serviceAccount" if !names::dns_subdomain(text(2)).is_empty() => fail("Invalid service account name"),
        "serviceAccount" if !names::dns_label(text(1)).is_empty() => fail("Invalid service account namespace"),
        "serviceAccount" => saying(AUTHORIZER, value!([text(1), text(2)])),
        "path" | "resource" if text(1).trim().is_empty() => fail(&format!("{function} must not be empty")),
        "path" => saying(PATH_CHECK, text(1).into()),
        "group" => saying(GROUP_CHECK, text(1).into()),
        "check" => Ok(Val::opaque(DECISION, decide(attempt, said, text(1)))),
        "allowed" => Ok(said["allowed"].is_true().into()),
        "reason" => Ok(said["reason"].text().to_owned().into()),
        "errored" => Ok((!said["error"].is_null()).into()),
        "error" => Ok(said["error"].text().to_owned().into()),
        _ => saying(RESOURCE_CHECK, text(1).into()),
    }
}

fn decide(attempt: &Attempt<'_>, question: &Value, verb: &str) -> Value {
    let account = question.get("serviceAccount").map(|account| {
        let mut user = User::service_account(account[0].text(), account[1].text());
        // Nobody has authenticated as it, so it lacks that group.
        user.groups.retain(|group| group.starts_with("system:serviceaccounts"));
        user
    });
    let action = Action {
        verb,
        group: question["group"].text(),
        resource: question["resource"].text(),
        subresource: question["subresource"].text(),
        namespace: question["namespace"].text(),
        name: question["name"].text(),
        path: question["path"].as_str(),
    };
    let decision = attempt.call.cluster.authorizer.decide(account.as_ref().unwrap_or(attempt.call.user), &action);
    value!({"allowed": decision.allowed, "reason": decision.reason, "error": decision.error})
}
