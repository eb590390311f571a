//! The options of each verb, from the query or the body, checked as Kubernetes checks them.

use crdplane_cluster::Call;
use crdplane_cluster::Selection;
use crdplane_cluster::options::{check_dry_run, verdict};
use crdplane_object::release::Change;
use crdplane_object::selector::{FieldSelector, LabelSelector};
use crdplane_object::{ApiError, FieldError, FieldErrors, Path, Release, Value, go, metadata, value};
use crdplane_resource::FieldValidation;
use crdplane_store::Revision;
use http::header::{CONTENT_TYPE, USER_AGENT};

use crate::http::media::Encoding;
use crate::http::query::Query;
use crate::http::request::Request;

const MAX_MANAGER_BYTES: usize = 128;

fn copy_dry_run(query: &Query<'_>, options: &mut Value) {
    query.all("dryRun").for_each(|stage| options.entry("dryRun").make_list().push(stage.into()));
}

/// The options of a create, update or patch. `errors` are those that only the verb knows of.
pub fn for_write(request: &Request<'_>, kind: &str, mut errors: FieldErrors) -> Result<Value, ApiError> {
    let mut options = value!({});
    copy_dry_run(&request.query, &mut options);
    for name in ["fieldManager", "fieldValidation"] {
        options.set_or_remove(name, request.query.get(name).filter(|text| !text.is_empty()));
    }
    errors.extend(metadata::field_manager(options["fieldManager"].text(), &Path::new("fieldManager")));
    errors.extend(check_dry_run(&options));
    let (validation, supported) = (options["fieldValidation"].text(), ["", "Ignore", "Strict", "Warn"]);
    if !supported.contains(&validation) {
        errors.push(FieldError::not_supported("fieldValidation", validation, &supported));
    }
    verdict(kind, errors).map(|()| options)
}

/// `call` as its options say.
pub fn configure<'a>(call: Call<'a>, request: &'a Request<'_>, options: &'a Value) -> Call<'a> {
    let from_user_agent = || {
        let product = request.header(USER_AGENT).split('/').next().unwrap_or_default();
        &product[..product.floor_char_boundary(MAX_MANAGER_BYTES)]
    };
    Call {
        manager: options["fieldManager"].as_str().unwrap_or_else(from_user_agent),
        dry_run: !options["dryRun"].items().is_empty(),
        field_validation: match options["fieldValidation"].text() {
            "Ignore" => FieldValidation::Ignore,
            "Strict" => FieldValidation::Strict,
            _ => FieldValidation::Warn,
        },
        options,
        ..call
    }
}

/// A DELETE's options are its body or, only if it has none, its query.
pub fn for_delete(request: &Request<'_>, body: &[u8], release: Release) -> Result<Value, ApiError> {
    let (query, mut options) = (&request.query, value!({}));
    if body.is_empty() {
        copy_dry_run(query, &mut options);
        options.set_or_remove("gracePeriodSeconds", query.integer("gracePeriodSeconds")?);
        options.set_or_remove("orphanDependents", query.flag("orphanDependents"));
        options.set_or_remove("propagationPolicy", query.get("propagationPolicy"));
        for name in ["uid", "resourceVersion"] {
            query.get(name).inspect(|wanted| options.entry("preconditions").set(name, *wanted));
        }
    } else {
        let encoding = Encoding::of_body(request.header(CONTENT_TYPE))?;
        let is_bad_request = release.has(Change::DeleteOptionsAreBadRequests);
        let refuse =
            |why: String| if is_bad_request { ApiError::bad_request(why) } else { ApiError::unclassified(why) };
        options = encoding.parse(body, FieldValidation::Ignore, release).map_err(refuse)?.0;
        if let Some(message) = crdplane_facts::message(release, "meta.k8s.io/v1", "DeleteOptions") {
            crdplane_facts::normalise(message, &mut options, &mut Vec::new())
                .map_err(|error| refuse(error.to_string()))?;
        }
        options.make_map().retain(|key, _| !matches!(key, "apiVersion" | "kind"));
    }
    Ok(options)
}

/// `None` for a resourceVersion that asks for nothing in particular.
pub fn revision(text: &str) -> Result<Option<Revision>, FieldError> {
    match text {
        "" | "0" => Ok(None),
        _ => text
            .parse()
            .map(Some)
            .map_err(|e| FieldError::invalid("resourceVersion", text, go::number_error("ParseUint", text, &e))),
    }
}

/// The options of a list, a watch or the deletion of a collection.
pub struct ListOptions<'a> {
    pub selection: Selection,
    pub resource_version: &'a str,
    pub version_match: &'a str,
    pub continue_token: &'a str,
    pub limit: Option<usize>,
    pub timeout_seconds: Option<i64>,
    pub send_initial_events: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Once,
    Watching,
}

impl<'a> ListOptions<'a> {
    pub fn read(query: &'a Query<'_>, call: &Call<'_>, listing: Listing) -> Result<Self, ApiError> {
        let mut options = Self {
            limit: query.integer("limit")?.and_then(|limit| limit.try_into().ok()).filter(|&limit| limit > 0),
            timeout_seconds: query.integer("timeoutSeconds")?,
            selection: Selection {
                labels: LabelSelector::parse(query.text("labelSelector"), call.cluster.release())
                    .map_err(ApiError::bad_request)?,
                fields: FieldSelector::parse(query.text("fieldSelector")).map_err(ApiError::bad_request)?,
            },
            resource_version: query.text("resourceVersion"),
            version_match: query.text("resourceVersionMatch"),
            continue_token: query.text("continue"),
            send_initial_events: query.flag("sendInitialEvents"),
        };
        // A watch that starts with the present state is one that asks for initial events.
        if listing == Listing::Watching
            && matches!(
                (options.resource_version, options.version_match, options.send_initial_events),
                ("" | "0", "", None)
            )
        {
            (options.version_match, options.send_initial_events) = ("NotOlderThan", Some(true));
        }
        verdict("ListOptions", options.errors(listing))?;
        options.selection.check_fields(call.resource())?;
        Ok(options)
    }

    fn errors(&self, listing: Listing) -> FieldErrors {
        const FIELD: &str = "resourceVersionMatch";
        let (matching, is_watch, asks_initial) =
            (self.version_match, listing == Listing::Watching, self.send_initial_events.is_some());
        let has_match = !matching.is_empty();
        let forbidden = |applies: bool, why: &str| applies.then(|| FieldError::forbidden(FIELD, why));
        let supported: &[&str] = if is_watch { &["NotOlderThan"] } else { &["Exact", "NotOlderThan", ""] };
        [
            forbidden(
                is_watch && asks_initial && matching != "NotOlderThan",
                "sendInitialEvents requires setting resourceVersionMatch to NotOlderThan",
            ),
            forbidden(
                is_watch && has_match && !asks_initial,
                "resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided",
            ),
            forbidden(
                !is_watch && has_match && self.resource_version.is_empty(),
                "resourceVersionMatch is forbidden unless resourceVersion is provided",
            ),
            (has_match && !supported.contains(&matching))
                .then(|| FieldError::not_supported(FIELD, matching, supported)),
            forbidden(
                has_match && !self.continue_token.is_empty(),
                "resourceVersionMatch is forbidden when continue is provided",
            ),
            forbidden(
                !is_watch && matching == "Exact" && self.resource_version == "0",
                "resourceVersionMatch \"exact\" is forbidden for resourceVersion \"0\"",
            ),
            (!is_watch && asks_initial)
                .then(|| FieldError::forbidden("sendInitialEvents", "sendInitialEvents is forbidden for list")),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
