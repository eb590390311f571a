//! `--runtime-config`: which built-in APIs clients see.

use crdplane_object::Release;
use crdplane_resource::Resource;

/// Stable APIs are on and beta ones are off, unless a setting says otherwise.
#[derive(Debug, Clone, Default)]
pub struct RuntimeConfig(Vec<(String, bool)>);

#[derive(Debug, thiserror::Error)]
#[error("the runtime setting {0:?} must be written API, API=true or API=false")]
pub struct Malformed(String);

impl RuntimeConfig {
    /// Each setting names `batch/v1`, `batch/v1/jobs`, or one of `api/all`, `api/ga`, `api/beta` and `api/alpha`.
    pub fn new(settings: &[String]) -> Result<Self, Malformed> {
        let read = |setting: &String| {
            let (api, value) = setting.split_once('=').unwrap_or((setting, ""));
            let api = api.trim().trim_start_matches("api/").trim_start_matches('/').to_owned();
            match value.trim() {
                "" | "true" => Ok((api, true)),
                "false" => Ok((api, false)),
                _ => Err(Malformed(setting.clone())),
            }
        };
        settings.iter().filter(|setting| !setting.is_empty()).map(read).collect::<Result<_, _>>().map(Self)
    }

    fn setting(&self, api: &str) -> Option<bool> {
        self.0.iter().rfind(|(named, _)| named == api).map(|(_, is_on)| *is_on)
    }

    /// The narrowest setting counts.
    pub(super) fn offers(&self, resource: &Resource) -> bool {
        let is_stable = !resource.version.contains("beta");
        if self.0.is_empty() {
            return is_stable;
        }
        let own = format!("{}/{}", resource.api_version, resource.plural);
        let names = [own.as_str(), resource.api_version.as_str(), if is_stable { "ga" } else { "beta" }, "all"];
        names.into_iter().find_map(|api| self.setting(api)).unwrap_or(is_stable)
    }

    /// The APIs that are turned on, and that the release's types do not cover.
    pub fn lacking(&self, release: Release) -> impl Iterator<Item = &str> {
        let is_served = move |api: &str| {
            crdplane_builtins::resources(release).iter().any(|resource| {
                let rest = api.strip_prefix(&*resource.api_version);
                rest.is_some_and(|rest| rest.is_empty() || rest.strip_prefix('/') == Some(&resource.plural))
            })
        };
        let named = self.0.iter().map(|(api, _)| api.as_str());
        named.filter(move |api| self.setting(api) == Some(true) && *api != "ga" && !is_served(api))
    }
}
