//! Which of Kubernetes' admission plugins are in force.

macro_rules! plugins {
    ($($name:ident: $is_default:literal),* $(,)?) => {
        /// An admission plugin, by the name that kube-apiserver gives it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Plugin { $($name),* }

        const PLUGINS: &[(Plugin, &str, bool)] = &[$((Plugin::$name, stringify!($name), $is_default)),*];
    };
}

plugins! {
    NamespaceLifecycle: true,
    LimitRanger: true,
    ServiceAccount: false,
    TaintNodesByCondition: true,
    AlwaysPullImages: false,
    PodSecurity: true,
    Priority: true,
    DefaultTolerationSeconds: true,
    DefaultStorageClass: true,
    StorageObjectInUseProtection: true,
    OwnerReferencesPermissionEnforcement: false,
    PersistentVolumeClaimResize: true,
    RuntimeClass: true,
    CertificateApproval: true,
    CertificateSigning: true,
    CertificateSubjectRestriction: true,
    DefaultIngressClass: true,
    DenyServiceExternalIPs: false,
    ClusterTrustBundleAttest: true,
    PodTopologyLabels: true,
    PodResizeValidator: true,
    MutatingAdmissionPolicy: true,
    MutatingAdmissionWebhook: true,
    ValidatingAdmissionPolicy: true,
    ValidatingAdmissionWebhook: true,
    ResourceQuota: true,
}

/// On by default in the releases that have them. They do nothing here.
const DORMANT: [&str; 5] =
    ["AlwaysAdmit", "JobValidation", "NodeDeclaredFeatureValidator", "PodGroupProtection", "PodGroupWorkloadExists"];

const ABSENT: [&str; 10] = [
    "AlwaysDeny",
    "EventRateLimit",
    "ExtendedResourceToleration",
    "ImagePolicyWebhook",
    "LimitPodHardAntiAffinityTopology",
    "NamespaceAutoProvision",
    "NamespaceExists",
    "NodeRestriction",
    "PodNodeSelector",
    "PodTolerationRestriction",
];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PluginError {
    #[error("{0:?} is no admission plugin of Kubernetes")]
    Unknown(String),
    #[error("crdplane does not have the admission plugin {0}")]
    Absent(String),
    #[error("the admission plugin {0} is both enabled and disabled")]
    Contradictory(String),
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Settings {
    pub plugins: AdmissionPlugins,
    /// Pass over webhooks whose Service has no address, with a warning.
    pub skip_unserved_webhooks: bool,
}

/// A set of plugins. The default is kube-apiserver's without `ServiceAccount`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AdmissionPlugins(u32);

impl Default for AdmissionPlugins {
    fn default() -> Self {
        Self(PLUGINS.iter().filter(|(.., is_default)| *is_default).map(|(plugin, ..)| 1 << *plugin as u32).sum())
    }
}

impl AdmissionPlugins {
    /// The default set, as `--enable-admission-plugins` and `--disable-admission-plugins` change it.
    pub fn new(enable: &[impl AsRef<str>], disable: &[impl AsRef<str>]) -> Result<Self, PluginError> {
        let mut set = Self::default();
        for name in enable.iter().map(AsRef::as_ref) {
            if ABSENT.contains(&name) {
                return Err(PluginError::Absent(name.into()));
            }
            if !name.is_empty() && disable.iter().any(|disabled| disabled.as_ref() == name) {
                return Err(PluginError::Contradictory(name.into()));
            }
            set.0 |= bit(name)?;
        }
        for name in disable {
            set.0 &= !bit(name.as_ref())?;
        }
        Ok(set)
    }

    /// Those that go by policies, labels and limits alone. The rest need objects that only a live cluster has.
    pub fn offline() -> Self {
        let plugins = [
            Plugin::LimitRanger,
            Plugin::PodSecurity,
            Plugin::MutatingAdmissionPolicy,
            Plugin::ValidatingAdmissionPolicy,
        ];
        Self(plugins.into_iter().map(|plugin| 1 << plugin as u32).sum())
    }

    pub(crate) const fn has(self, plugin: Plugin) -> bool {
        self.0 & 1 << plugin as u32 != 0
    }
}

fn bit(name: &str) -> Result<u32, PluginError> {
    match PLUGINS.iter().find(|(_, known, _)| *known == name) {
        Some((plugin, ..)) => Ok(1 << *plugin as u32),
        None if name.is_empty() || DORMANT.contains(&name) || ABSENT.contains(&name) => Ok(0),
        None => Err(PluginError::Unknown(name.into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_change_the_default_set() {
        let set = AdmissionPlugins::new(&["ServiceAccount", "PodTopologyLabels"], &["Priority", "NodeRestriction"]);
        let has = |plugin| set.as_ref().unwrap().has(plugin);
        assert!(has(Plugin::ServiceAccount) && has(Plugin::PodSecurity));
        assert!(!has(Plugin::Priority) && !has(Plugin::AlwaysPullImages));
    }

    #[test]
    fn a_name_that_cannot_be_honoured_is_refused() {
        let refusal = |enable, disable| AdmissionPlugins::new(&[enable], &[disable]).unwrap_err();
        assert_eq!(refusal("", "priority"), PluginError::Unknown("priority".into()));
        assert_eq!(refusal("NodeRestriction", ""), PluginError::Absent("NodeRestriction".into()));
        assert_eq!(refusal("Priority", "Priority"), PluginError::Contradictory("Priority".into()));
    }
}
