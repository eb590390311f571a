//! Learn, plan, run, and repeat what went wrong.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crdplane_node::Network;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::error::Error;
use crate::model::{Difference, Model};
use crate::operator::Subject;
use crate::outcome::{Finding, Outcome};
use crate::plan::Plan;
use crate::run::{Options, Run, Setup, TOO_MANY_EXITS, play};

const CLEAN_RUNS: usize = 3;
/// A run that repeats a failure waits this many times longer for the operator to recover.
const PATIENCE_OF_A_REPEAT: u32 = 3;

pub struct Campaign {
    pub setup: Setup,
    pub jobs: usize,
    /// The silence after which the operator is taken to have finished.
    pub patience: Duration,
    /// No plan is begun after this long.
    pub budget: Duration,
    pub only: Option<String>,
    /// Ids of plans whose findings are known.
    pub waived: Vec<String>,
}

/// A campaign under way.
struct Shaker {
    campaign: Campaign,
    runs: AtomicUsize,
    has_own_networks: bool,
}

pub enum Progress {
    Learning,
    /// Two copies of the operator do not start side by side in one network.
    OwnNetworks,
    /// Nor do they in networks of their own, or those are not allowed.
    OneAtATime,
    Planned(usize),
    Tried,
    Repeating {
        failures: usize,
    },
}

/// The plans that went wrong in one way.
type Suspects<'a> = VecDeque<&'a Plan>;

impl Campaign {
    pub async fn run(self, progress: impl Fn(Progress)) -> Result<Outcome, Error> {
        Shaker { campaign: self, runs: 0.into(), has_own_networks: false }.run(progress).await
    }
}

impl Shaker {
    async fn run(mut self, progress: impl Fn(Progress)) -> Result<Outcome, Error> {
        let began = Instant::now();
        progress(Progress::Learning);
        let clean = self.learn(&progress).await?;
        if let Some(restless) = clean.iter().position(|run| run.never_settled) {
            let findings = clean.into_iter().nth(restless).map(|run| self.never_settles(run)).into_iter().collect();
            return Ok(Outcome { runs: self.runs.load(Relaxed), findings, ..Outcome::default() });
        }
        let mut model = Model::new(clean);
        let mut plans = Plan::all(&model, &self.campaign.setup.workload);
        if let Some(only) = &self.campaign.only {
            plans.retain(|plan| plan.id() == *only);
            plans.first().ok_or_else(|| Error::NoSuchPlan(only.clone()))?;
        }

        let (mut outcome, mut suspects) = (Outcome::default(), BTreeMap::<String, Suspects<'_>>::new());
        let (this, learnt) = (&self, &model);
        let trials = stream::iter(&plans).map(async |plan| {
            let is_in_time = began.elapsed() < this.campaign.budget;
            Ok::<_, Error>((plan, if is_in_time { Some(this.attempt(plan, learnt, false).await?) } else { None }))
        });
        let mut trials = trials.buffer_unordered(self.campaign.jobs);
        progress(Progress::Planned(plans.len()));
        while let Some(trial) = trials.next().await {
            progress(Progress::Tried);
            match trial? {
                (plan, None) => outcome.not_tried.push(plan.id()),
                (plan, Some((run, _))) if run.trace.struck.is_none() => outcome.not_applicable.push(plan.id()),
                (plan, Some((_, differences))) => match differences.first() {
                    None => outcome.passed.push(plan.id()),
                    Some(first) => suspects.entry(first.cause.clone()).or_default().push_back(plan),
                },
            }
        }
        drop(trials);
        if !suspects.is_empty() {
            progress(Progress::Repeating { failures: suspects.len() });
            let order = |plan: &&Plan| plans.iter().position(|listed| listed == *plan);
            suspects.values_mut().for_each(|suspects| suspects.make_contiguous().sort_by_key(order));
            self.confirm(&mut model, suspects.into_values().collect(), &mut outcome).await?;
        }
        Ok(Outcome { runs: self.runs.load(Relaxed), ..outcome })
    }

    async fn play(&self, trial: Option<(&Plan, &Model)>, is_repeat: bool) -> Result<Run, Error> {
        self.runs.fetch_add(1, Relaxed);
        let patience = self.campaign.patience * if is_repeat { PATIENCE_OF_A_REPEAT } else { 1 };
        play(
            &self.campaign.setup,
            Options {
                trial,
                patience,
                keeps_timeline: is_repeat || trial.is_none(),
                has_own_network: self.has_own_networks,
            },
        )
        .await
    }

    async fn attempt(&self, plan: &Plan, model: &Model, is_repeat: bool) -> Result<(Run, Vec<Difference>), Error> {
        match self.play(Some((plan, model)), is_repeat).await {
            Ok(run) => {
                let differences = model.judge(plan, &run, &self.campaign.setup.workload);
                Ok((run, differences))
            }
            // The clean runs got through this step.
            Err(error @ Error::Step { .. }) => {
                let mut run = Run::default();
                run.trace.struck = Some(0);
                Ok((run, vec![Difference::new(error.to_string())]))
            }
            Err(error) => Err(error),
        }
    }

    async fn clean_run(&self) -> Result<Run, Error> {
        let run = self.play(None, false).await?;
        if let Some(output) = run.failed_test {
            return Err(Error::Test(output));
        }
        let problem = match run.trace.writes.len() {
            _ if run.exits >= TOO_MANY_EXITS => "keeps ending without any fault",
            0 => "wrote nothing during the whole workload; if it is slow to react, raise --settle",
            _ => return Ok(run),
        };
        Err(Error::Operator { problem, output: run.output })
    }

    async fn clean_runs(&self) -> Vec<Result<Run, Error>> {
        stream::iter(0..CLEAN_RUNS).map(|_| self.clean_run()).buffer_unordered(self.campaign.jobs).collect().await
    }

    /// An operator stays in this machine's network if it can, since it may call something there.
    async fn learn(&mut self, progress: &impl Fn(Progress)) -> Result<Vec<Run>, Error> {
        let side_by_side = self.clean_runs().await;
        let is_crowded = side_by_side.iter().any(Result::is_ok)
            && side_by_side.iter().any(|run| matches!(run, Err(Error::Operator { .. })));
        if !is_crowded || self.campaign.jobs == 1 {
            return side_by_side.into_iter().collect();
        }
        if matches!(self.campaign.setup.operator, Subject::Command { may_isolate: true, .. }) && Network::is_allowed() {
            self.has_own_networks = true;
            if let Ok(clean) = self.clean_runs().await.into_iter().collect() {
                progress(Progress::OwnNetworks);
                return Ok(clean);
            }
        }
        progress(Progress::OneAtATime);
        (self.has_own_networks, self.campaign.jobs) = (false, 1);
        self.clean_runs().await.into_iter().collect()
    }

    fn never_settles(&self, run: Run) -> Finding {
        let last = run
            .trace
            .writes
            .last()
            .map(|write| format!("{}/{}", write.key.resource, write.key.name))
            .unwrap_or_default();
        let (id, step) = ("no-fault".to_owned(), run.states.len());
        Finding {
            is_waived: self.campaign.waived.contains(&id),
            id,
            fault: "Without any fault".to_owned(),
            differences: vec![format!("the operator never settles in step {step}, and keeps writing {last}")],
            also: Vec::new(),
            output: run.output,
            page_data: run.page_data,
        }
    }

    /// A failure counts if it comes again with more time, and a clean run with that much time does not end the same way.
    async fn confirm(
        &self,
        model: &mut Model,
        mut groups: Vec<Suspects<'_>>,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let (mut control, mut causes) = (None, BTreeSet::new());
        while !groups.is_empty() {
            let learnt = &*model;
            let firsts =
                groups.iter_mut().filter_map(VecDeque::pop_front).map(Some).chain(control.is_none().then_some(None));
            let repeats = stream::iter(firsts).map(async |plan| match plan {
                Some(plan) => Ok((Some(plan), self.attempt(plan, learnt, true).await?)),
                None => Ok::<_, Error>((None, (self.play(None, true).await?, Vec::new()))),
            });
            let mut repeats: Vec<_> = repeats.buffered(self.campaign.jobs).try_collect().await?;
            if let Some((_, (patient, _))) = repeats.pop_if(|(plan, _)| plan.is_none()) {
                model.admit(&patient);
                control = Some(());
            }
            for (group, (plan, (run, found))) in groups.iter_mut().zip(repeats) {
                let Some(plan) = plan else { continue };
                let differences =
                    if run.states.is_empty() { found } else { model.judge(plan, &run, &self.campaign.setup.workload) };
                let Some(first) = differences.first() else {
                    outcome.not_repeated.push(plan.id());
                    continue;
                };
                let (id, also): (_, Vec<_>) = (plan.id(), group.drain(..).map(Plan::id).collect());
                let is_waived = also.iter().chain([&id]).any(|id| self.campaign.waived.contains(id));
                if causes.insert(first.cause.clone()) {
                    outcome.findings.push(Finding {
                        is_waived,
                        id,
                        fault: plan.to_string(),
                        differences: differences.into_iter().map(|difference| difference.text).collect(),
                        also,
                        output: run
                            .failed_test
                            .map(|test| format!("{}--- the test\n{test}", run.output))
                            .unwrap_or(run.output),
                        page_data: run.page_data,
                    });
                }
            }
            groups.retain(|group| !group.is_empty());
        }
        Ok(())
    }
}
