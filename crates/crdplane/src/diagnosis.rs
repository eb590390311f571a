//! The findings of `doctor`, for the page.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crdplane_lifecycle::doctor::{self, Finding};
use crdplane_lifecycle::text::shell_word;
use crdplane_lifecycle::{Cluster, Error, Target};
use crdplane_object::{Value, value, yaml};
use crdplane_server::Server;
use tempfile::NamedTempFile;
use tokio::runtime::Handle;

use crate::failure::Failure;

/// The pause between examinations, in units of the time that one takes.
const REST: u32 = 20;
const LEAST_REST: Duration = Duration::from_secs(10);

pub struct Diagnosis {
    target: Target,
    namespace: String,
    own_kubeconfig: Option<NamedTempFile>,
    /// The findings, and when to look again.
    latest: Mutex<(Vec<Value>, Option<Instant>)>,
}

impl Diagnosis {
    pub fn of(target: Target, namespace: &str) -> Arc<Self> {
        Self::new(target, namespace, None)
    }

    pub fn of_own_server(server: &Server) -> Result<Arc<Self>, Failure> {
        let (mut kubeconfig, file) = (yaml::parse(server.kubeconfig().as_bytes())?, NamedTempFile::new()?);
        // This process holds the port, and envtest gives it a certificate without the authority's.
        let cluster = value!({"server": server.url(), "insecure-skip-tls-verify": true});
        kubeconfig.entry("clusters").make_list().iter_mut().for_each(|entry| entry.set("cluster", &cluster));
        std::fs::write(&file, kubeconfig.to_string())?;
        Ok(Self::new(Target { kubeconfig: Some(file.path().to_owned()), context: None }, "", Some(file)))
    }

    fn new(target: Target, namespace: &str, own_kubeconfig: Option<NamedTempFile>) -> Arc<Self> {
        let latest = Mutex::new((Vec::new(), Some(Instant::now())));
        Arc::new(Self { target, namespace: namespace.to_owned(), own_kubeconfig, latest })
    }

    /// A kubeconfig that is only for this stays out of it.
    fn cure(&self, finding: &Finding) -> String {
        let flag = |file: &NamedTempFile| format!(" --kubeconfig={}", shell_word(&file.path().to_string_lossy()));
        self.own_kubeconfig.iter().fold(finding.fix.join("; "), |cure, file| cure.replace(&flag(file), ""))
    }

    pub async fn examine(&self) -> Vec<Value> {
        let examined = async { doctor::examine(&Cluster::connect(&self.target).await?, &self.namespace, None).await };
        let shown = |check: &str, subject: &str, message: &str, cure: String| value!({"check": check, "client": subject, "message": message, "count": 1, "cure": cure});
        let gap = |why: &str| shown("not-examined", "doctor", why, String::new());
        let diagnosis: Result<_, Error> = examined.await;
        diagnosis.map_or_else(
            |error| vec![gap(&error.to_string())],
            |diagnosis| {
                let finding = |it: &Finding| shown(it.check, &it.subject, &it.message, self.cure(it));
                diagnosis.findings.iter().map(finding).chain(diagnosis.gaps.iter().map(|why| gap(why))).collect()
            },
        )
    }

    /// What is known now. It begins another examination if one is due, so only an open page causes any.
    pub fn latest(self: &Arc<Self>) -> Vec<Value> {
        let (findings, due) = &mut *self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if due.take_if(|due| *due <= Instant::now()).is_some() {
            let (this, began) = (self.clone(), Instant::now());
            tokio::task::spawn_blocking(move || {
                let findings = Handle::current().block_on(this.examine());
                let due = Instant::now() + LEAST_REST.max(began.elapsed() * REST);
                *this.latest.lock().unwrap_or_else(PoisonError::into_inner) = (findings, Some(due));
            });
        }
        findings.clone()
    }
}

pub fn add_to(mut page_data: Value, findings: Vec<Value>) -> Value {
    page_data.entry("report").entry("findings").make_list().extend(findings);
    page_data
}
