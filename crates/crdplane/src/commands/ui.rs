use std::cell::RefCell;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use crdplane_console::Live;
use crdplane_lifecycle::mirror::{self, News};
use crdplane_report::{Moment, Recorder, Witness};

use crate::cluster_flags::ClusterFlags;
use crate::console::{say, warn};
use crate::diagnosis::{Diagnosis, add_to};
use crate::failure::Outcome;

/// Serve a page that shows any cluster's objects as they change; it only reads
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane ui
  crdplane ui --context staging -n shop")]
pub struct Ui {
    #[command(flatten)]
    cluster: ClusterFlags,
}

impl Ui {
    pub fn run(self) -> Outcome {
        crate::runtime::block_on(async {
            let cluster = self.cluster.connect().await?;
            let diagnosis = Diagnosis::of(self.cluster.target(), self.cluster.scope());
            let recorder = Arc::new(Recorder::new(None, true));
            let witness = RefCell::new(Witness::new(recorder.clone()));
            let page = Live::start(move |first| {
                add_to(recorder.page_data(&recorder.report(None, Moment::Meanwhile), first), diagnosis.latest())
            });
            let page = page.await?;
            say(format_args!("The page is at {}", page.url));
            let hear = |resource: &str, news| match news {
                News::Found(object) => witness.borrow_mut().found(resource, &object),
                News::Written(object) => witness.borrow_mut().written(resource, &object),
                News::Gone(object) => witness.borrow_mut().gone(resource, &object),
                News::Hidden(why) => warn([format!("{resource} are not shown: {why}")]),
            };
            mirror::follow(&cluster, self.cluster.scope(), &hear).await?;
            Ok(ExitCode::SUCCESS)
        })
    }
}
