//! A server, with the report on its clients.

use std::collections::HashSet;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use crdplane_console::Live;
use crdplane_report::{Moment, Recorder};
use crdplane_server::{Config, Server};

use crate::diagnosis::{Diagnosis, add_to};
use crate::failure::{Failure, Outcome, verdict};
use crate::report_flags::ReportFlags;

const LOOK_EVERY: Duration = Duration::from_secs(1);

pub struct Reported {
    pub server: Server,
    flags: ReportFlags,
    recorder: Option<Arc<Recorder>>,
    page: Option<Live>,
}

impl Reported {
    pub async fn start(config: Config, flags: &ReportFlags) -> Result<Self, Failure> {
        Self::start_with(config, flags, flags.recorder(false)?).await
    }

    /// Also serves the page, and prints each finding when it is first made.
    pub async fn start_live(config: Config, flags: &ReportFlags) -> Result<Self, Failure> {
        let mut reported = Self::start_with(config, flags, flags.recorder(true)?).await?;
        let Some(recorder) = reported.recorder.clone() else { return Ok(reported) };
        let cluster = reported.server.pipeline().cluster().clone();
        let (shown, shown_cluster) = (recorder.clone(), cluster.clone());
        let diagnosis = Diagnosis::of_own_server(&reported.server)?;
        let data = move |first| {
            add_to(shown.page_data(&shown.report(Some(&shown_cluster), Moment::Meanwhile), first), diagnosis.latest())
        };
        let page = reported.page.insert(Live::start(data).await?);
        eprintln!("The page is at {}", page.url);
        tokio::spawn(async move {
            let mut printed = HashSet::new();
            loop {
                tokio::time::sleep(LOOK_EVERY).await;
                let findings = recorder.report(Some(&cluster), Moment::Meanwhile).findings;
                findings.iter().filter(|it| printed.insert(it.identity())).for_each(|finding| eprintln!("{finding}"));
            }
        });
        Ok(reported)
    }

    async fn start_with(
        mut config: Config,
        flags: &ReportFlags,
        recorder: Option<Arc<Recorder>>,
    ) -> Result<Self, Failure> {
        config.readers.extend(recorder.clone().map(|recorder| recorder as _));
        let server = Server::start(config).await.map_err(Failure::of_start)?;
        Ok(Self { server, flags: flags.clone(), recorder, page: None })
    }

    /// Stops the server and delivers the report. `code` stands unless it is success and the report is not fine.
    pub async fn finish(self, code: ExitCode) -> Outcome {
        let report =
            self.recorder.as_ref().map(|it| (it, it.report(Some(self.server.pipeline().cluster()), Moment::End)));
        let mut diagnosed = Vec::new();
        if self.flags.wants_page() {
            diagnosed = Diagnosis::of_own_server(&self.server)?.examine().await;
            // The operator has ended, and its webhooks with it.
            diagnosed.retain(|finding| !finding["check"].text().ends_with("webhook-dead"));
        }
        self.server.shutdown().await;
        let Some((recorder, report)) = report else { return Ok(code) };
        let is_fine = self.flags.deliver(&report, || add_to(recorder.page_data(&report, 0), diagnosed.clone()))?;
        Ok(if code == ExitCode::SUCCESS { verdict(is_fine) } else { code })
    }
}
