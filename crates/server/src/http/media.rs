//! Content negotiation.

use crdplane_object::{ApiError, Release, Value, json, yaml};
use crdplane_resource::FieldValidation;

pub const AGGREGATED_DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
pub const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
pub const SERIALIZERS: &str = "application/json, application/yaml, application/vnd.kubernetes.protobuf";
pub const STREAMS: &str = "application/json;stream=watch, application/vnd.kubernetes.protobuf;stream=watch";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Json,
    Yaml,
    Protobuf,
}

impl Encoding {
    /// The encoding of a request's body. No content type means JSON.
    pub fn of_body(content_type: &str) -> Result<Self, ApiError> {
        let known = [
            ("application/json", Self::Json),
            ("", Self::Json),
            ("application/yaml", Self::Yaml),
            (PROTOBUF, Self::Protobuf),
        ];
        let named = essence(content_type);
        let found = known.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(named));
        found.map(|(_, encoding)| encoding).ok_or_else(|| unsupported(SERIALIZERS))
    }

    /// The value, and a message for each duplicate field.
    pub fn parse(
        self,
        body: &[u8],
        validation: FieldValidation,
        release: Release,
    ) -> Result<(Value, Vec<String>), String> {
        match self {
            Self::Json => {
                let (value, duplicates) = json::parse_noting_duplicates(body)
                    .map_err(|error| format!("couldn't get version/kind; json parse error: {error}"))?;
                Ok((value, duplicates.iter().map(|path| format!("duplicate field \"{path}\"")).collect()))
            }
            Self::Yaml => {
                let (value, duplicates) = yaml::parse_noting_duplicates(body).map_err(|error| error.to_string())?;
                // They are one error, but each a warning of its own.
                let faults = match validation {
                    FieldValidation::Strict => yaml::strict_error(&duplicates).into_iter().collect(),
                    _ => duplicates.iter().map(ToString::to_string).collect(),
                };
                Ok((value, faults))
            }
            Self::Protobuf => {
                Ok((crdplane_facts::decode_protobuf(body, release).map_err(|error| error.to_string())?, Vec::new()))
            }
        }
    }
}

/// A media type without its parameters.
pub fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

pub fn unsupported(accepted: &str) -> ApiError {
    let message =
        format!("the body of the request was in an unknown format - accepted media types include: {accepted}");
    ApiError::new(415, "UnsupportedMediaType", message)
}

pub fn not_acceptable(message: impl std::fmt::Display) -> ApiError {
    ApiError::new(406, "NotAcceptable", message)
}

/// The first check on one of Kubernetes' fixed paths, which looks only at the types' names. `produced` lists those.
pub fn check_produced(accept: &str, produced: &[&str]) -> Result<(), ApiError> {
    let is_produced =
        |wanted: &str| wanted == "*/*" || produced.iter().flat_map(|list| list.split(", ")).any(|it| it == wanted);
    if accept.is_empty() || accept.split(',').map(essence).any(is_produced) {
        return Ok(());
    }
    let mut error =
        not_acceptable(format!("406: Not Acceptable\n\nAvailable representations: {}", produced.join(", ")));
    error.details_mut();
    Err(error)
}

/// What a reply holds. A custom resource has no protobuf form, though its metadata has one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Builtin,
    Custom,
    /// The answer to a review or another action, which has no Table.
    Unstored,
}

/// One entry of an `Accept` header.
pub struct Wish<'a>(&'a str);

impl<'a> Wish<'a> {
    /// The entries of `accept`, most wanted first.
    pub fn ranked(accept: &'a str) -> Vec<Self> {
        let mut wishes: Vec<_> = accept.split(',').map(Self).collect();
        let quality = |wish: &Self| wish.parameter("q").map_or(1.0, |q| q.parse::<f32>().unwrap_or(0.0));
        let vagueness = |wish: &Self| wish.essence().matches('*').count();
        wishes.sort_by(|a, b| quality(b).total_cmp(&quality(a)).then(vagueness(a).cmp(&vagueness(b))));
        wishes
    }

    pub fn essence(&self) -> &'a str {
        essence(self.0)
    }

    pub fn parameter(&self, name: &str) -> Option<&'a str> {
        let parameters = self.0.split(';').skip(1).filter_map(|parameter| parameter.split_once('='));
        parameters.filter(|(key, _)| key.trim() == name).map(|(_, value)| value.trim()).last()
    }

    /// The encoding, if it is one that the server writes.
    pub fn encoding(&self) -> Option<Encoding> {
        match self.essence() {
            "application/json" | "application/*" | "*/*" | "*" => Some(Encoding::Json),
            "application/yaml" => Some(Encoding::Yaml),
            PROTOBUF => Some(Encoding::Protobuf),
            _ => None,
        }
    }

    /// The group, version and kind that the client wants in place of the object's own.
    pub fn target(&self) -> [&'a str; 3] {
        ["g", "v", "as"].map(|name| self.parameter(name).unwrap_or_default())
    }
}

/// What objects are turned into. Each carries the apiVersion that was asked for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Whole,
    Table(&'static str),
    Metadata(&'static str),
    MetadataList(&'static str),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Media {
    pub encoding: Encoding,
    pub form: Form,
    pub pretty: bool,
}

impl Media {
    pub fn negotiate(accept: &str, content: Content) -> Result<Self, ApiError> {
        if matches!(accept, "" | "application/json") {
            return Ok(Self::default());
        }
        let granted = Wish::ranked(accept).iter().find_map(|wish| Self::grant(wish, content));
        granted.ok_or_else(|| not_acceptable(format!("only the following media types are accepted: {SERIALIZERS}")))
    }

    fn grant(wish: &Wish<'_>, content: Content) -> Option<Self> {
        let form = match wish.target() {
            ["", "", ""] => Form::Whole,
            ["meta.k8s.io", version @ ("v1" | "v1beta1"), kind] => {
                let api_version = if version == "v1" { "meta.k8s.io/v1" } else { "meta.k8s.io/v1beta1" };
                match kind {
                    "Table" if content != Content::Unstored => Form::Table(api_version),
                    "PartialObjectMetadata" => Form::Metadata(api_version),
                    "PartialObjectMetadataList" => Form::MetadataList(api_version),
                    _ => return None,
                }
            }
            _ => return None,
        };
        let encoding = wish.encoding()?;
        let has_protobuf = match form {
            Form::Whole => content != Content::Custom,
            Form::Table(_) => false,
            Form::Metadata(_) | Form::MetadataList(_) => true,
        };
        let is_known_stream = matches!(wish.parameter("stream"), None | Some("watch"));
        (is_known_stream && (has_protobuf || encoding != Encoding::Protobuf)).then(|| Self {
            encoding,
            form,
            pretty: wish.parameter("pretty") == Some("1"),
        })
    }
}
