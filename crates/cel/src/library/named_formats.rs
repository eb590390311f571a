//! `format.dns1123Label().validate(name)`

use crdplane_object::names::{self, Faults, NameRule};
use crdplane_object::url::Url;
use crdplane_object::{Release, formats};

use super::{Body, Library, accessor};
use crate::Val;
use crate::cost::Cost;
use crate::value::Opaque;

pub(crate) const FORMAT: &str = "kubernetes.NamedFormat";

#[derive(Debug)]
pub struct NamedFormat {
    name: &'static str,
    /// Checking costs as much as matching a pattern of this length.
    pub(crate) pattern_size: u64,
    check: fn(&str, Release) -> Faults,
}

impl PartialEq for NamedFormat {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

macro_rules! formats {
    ($($name:literal, $pattern_size:literal, $check:expr;)*) => {
        static FORMATS: &[NamedFormat] = &[$(NamedFormat { name: $name, pattern_size: $pattern_size, check: $check }),*];

        fn declare_constants(library: &mut Library) {
            $(library.function(concat!("format.", $name), "-> format", |_| Ok(named($name).unwrap_or(Val::Null)));)*
        }
    };
}

formats! {
    "dns1123Label", 30, |text, _| names::dns_label(text);
    "dns1123Subdomain", 60, |text, _| names::dns_subdomain(text);
    "dns1035Label", 30, |text, _| names::dns_1035_label(text);
    "qualifiedName", 60, names::qualified_name;
    "dns1123LabelPrefix", 30, |text, _| NameRule::Label.check_prefix(text);
    "dns1123SubdomainPrefix", 60, |text, _| NameRule::Subdomain.check_prefix(text);
    "dns1035LabelPrefix", 30, |text, _| NameRule::Label1035.check_prefix(text);
    "labelValue", 40, names::label_value;
    "uri", 1103, |text, _| Url::parse_request(text).err().iter().map(ToString::to_string).collect();
    "uuid", 70, |text, _| unless(formats::is_uuid(text), "does not match the UUID format");
    "byte", 84, |text, _| unless(formats::is_base64(text), "invalid base64");
    "date", 71, |text, _| unless(formats::is_date(text), "invalid date");
    "datetime", 71, |text, _| unless(formats::is_date_time(text), "invalid datetime");
}

accessor!(format: Format(NamedFormat));

pub(super) fn declare(library: &mut Library) {
    declare_constants(library);
    library.function("format.named", "string -> optional(format)", |args| Ok(Val::optional(named(args[0].text()))));
    let validate = Body::ByRelease(|args, release| {
        let faults = (format(&args[0])?.check)(args[1].text(), release);
        Ok(Val::optional((!faults.is_empty()).then(|| Val::list(faults.into_iter().map(Val::from)))))
    });
    library.add("validate", true, "format, string -> optional(list(string))", validate).costs(Cost::Validate);
}

fn named<'a>(name: &str) -> Option<Val<'a>> {
    FORMATS.iter().find(|format| format.name == name).map(|format| Opaque::Format(format).into())
}

fn unless(valid: bool, fault: &str) -> Faults {
    if valid { Vec::new() } else { vec![fault.to_owned()] }
}
