//! The string formats that Kubernetes checks, each as lax or as strict as it is there.

mod codes;
mod email;
mod network;

use crdplane_object::formats::is_hex;
pub use crdplane_object::formats::{is_base64, is_date, is_date_time, is_uuid, parse_duration};
use crdplane_object::release::Change;
use crdplane_object::url::Url;
use crdplane_object::{Release, names};

pub(crate) type Check = fn(&str) -> bool;

/// Hyphens in a format's name do not count.
pub(crate) fn check_for(name: &str, release: Release) -> Option<Check> {
    Some(match name.replace('-', "").as_str() {
        "bsonobjectid" => |text| text.len() == 24 && is_hex(text),
        "byte" => is_base64,
        "cidr" => network::is_cidr,
        "creditcard" => codes::is_credit_card,
        "date" => is_date,
        "datetime" => is_date_time,
        "duration" => |text| parse_duration(text).is_some(),
        "email" => email::is_email,
        "hexcolor" => codes::is_hex_color,
        "hostname" => network::is_hostname,
        "ipv4" => network::is_ipv4,
        "ipv6" => |text| text.parse::<std::net::Ipv6Addr>().is_ok(),
        "isbn" => |text| codes::is_isbn10(text) || codes::is_isbn13(text),
        "isbn10" => codes::is_isbn10,
        "isbn13" => codes::is_isbn13,
        "mac" if release.has(Change::GoParsersRevised) => {
            |text| network::is_mac(text) || matches!(text.len(), 12 | 16 | 40) && is_hex(text)
        }
        "mac" => network::is_mac,
        "password" => |_| true,
        "rgbcolor" => codes::is_rgb_color,
        "ssn" => codes::is_ssn,
        "uri" if release.has(Change::GoParsersRevised) => {
            |text| Url::parse_request(text).is_ok() && network::has_tidy_host(text)
        }
        "uri" => |text| Url::parse_request(text).is_ok(),
        "uuid" => is_uuid,
        "uuid3" => |text| codes::is_uuid_of_version(text, b'3'),
        "uuid4" => |text| codes::is_uuid_of_version(text, b'4'),
        "uuid5" => |text| codes::is_uuid_of_version(text, b'5'),
        _ => return check_for_default(name).filter(|_| release.has(Change::NameFormats)),
    })
}

/// The formats that every release checks in a `default`, if not in an object.
pub(crate) fn check_for_default(name: &str) -> Option<Check> {
    match name.replace('-', "").as_str() {
        "k8sshortname" => Some(|text| names::dns_label(text).is_empty()),
        "k8slongname" => Some(|text| names::dns_subdomain(text).is_empty()),
        _ => None,
    }
}

pub(crate) fn is_for_numbers(type_name: &str, name: &str) -> bool {
    matches!((type_name, name), ("integer", "int32" | "int64") | ("number", "float" | "double"))
}

/// Whether a CRD is warned that this format of this type means nothing.
pub fn is_unrecognised_format(type_name: &str, name: &str, release: Release) -> bool {
    match type_name {
        "string" => check_for(name, release).is_none(),
        _ if !release.has(Change::NumberFormats) => false,
        "" => check_for(name, release).is_none(),
        _ => !is_for_numbers(type_name, name),
    }
}
