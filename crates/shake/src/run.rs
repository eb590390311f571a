//! One run: a fresh server, the operator, and the workload's steps, each until the operator has settled.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crdplane_cluster::journal::Reader;
use crdplane_node::Network;
use crdplane_object::Value;
use crdplane_report::{Moment, Recorder};
use crdplane_server::{Config, Server};
use crdplane_store::{Key, Revision};
use tokio::time::sleep;

use crate::error::Error;
use crate::model::Model;
use crate::operator::{Operator, Subject};
use crate::plan::{Fault, Lag, Plan};
use crate::probe::{HOLD, Probe, Trace};
use crate::process::{Log, Process};
use crate::state::State;
use crate::workload::{self, Action, Step, Workload};

const TICK: Duration = Duration::from_millis(20);
/// For the operator's first request. `go run` has to compile first.
const START_TIME: Duration = Duration::from_secs(120);
const RESTART_PAUSE: Duration = Duration::from_millis(200);
/// The least silence after which a state that is right counts as settled.
const BRIEF: Duration = Duration::from_millis(300);
/// An operator that writes for this many times the patience never settles.
const PATIENCES: u32 = 8;
/// How many times longer a test may take beside other runs, apart from the time to recover.
const SLOWER_TEST: u32 = 3;
/// An operator that ends this often without any fault does not work.
pub const TOO_MANY_EXITS: usize = 5;

pub struct Setup {
    pub server: Config,
    pub operator: Subject,
    pub workload: Workload,
}

#[derive(Clone, Copy)]
pub(crate) struct Options<'a> {
    /// With a model, a step ends as soon as its state is right.
    pub trial: Option<(&'a Plan, &'a Model)>,
    /// The silence after which a state is final.
    pub patience: Duration,
    pub keeps_timeline: bool,
    pub has_own_network: bool,
}

#[derive(Default)]
pub(crate) struct Run {
    pub trace: Trace,
    /// After each step. `None` while the operator was down.
    pub states: Vec<Option<State>>,
    /// The run ends at such a step.
    pub never_settled: bool,
    /// The output of a test that failed.
    pub failed_test: Option<String>,
    pub test_time: Duration,
    /// How often the operator ended by itself.
    pub exits: usize,
    pub output: String,
    pub page_data: Value,
}

impl Run {
    pub fn keys(&self) -> BTreeSet<Key> {
        self.trace
            .changes
            .iter()
            .map(|(_, change)| change.object.key().clone())
            .chain(self.trace.touched.iter().cloned())
            .collect()
    }
}

struct Player<'a> {
    server: Server,
    probe: Arc<Probe>,
    folder: &'a Path,
    options: Options<'a>,
    run: Run,
    /// The revision just after each step was applied, and its objects.
    applied: Vec<(Revision, Vec<Key>)>,
    is_kept_down: bool,
    started: Instant,
}

pub(crate) async fn play(setup: &Setup, options: Options<'_>) -> Result<Run, Error> {
    let folder = tempfile::Builder::new().prefix("crdplane-shake-").tempdir()?;
    let (folder, operator_kubeconfig) = (folder.path(), folder.path().join("operator"));
    let (log, mut config) = (Log::create(folder.join("operator.log"))?, setup.server.clone());
    let operator = match &setup.operator {
        Subject::Command { words, .. } => {
            let mut process = Process::new(words.clone(), &operator_kubeconfig, log.clone());
            process.own_folder = Some(tempfile::Builder::new().prefix("crdplane-run-").tempdir()?);
            Operator::Command(process.into())
        }
        Subject::Pods(node) => {
            let node = Arc::new(node.for_trial(log.file.clone()));
            config.pods.runtime = Some(node.clone());
            Operator::Pods { node, is_held: false, crashes_told: 0 }
        }
    };
    let probe =
        Arc::new(Probe::new(operator, log, options.trial.map(|(plan, model)| (plan.clone(), model.names.clone()))));
    let recorder = options.keeps_timeline.then(|| Arc::new(Recorder::new(None, true)));
    let readers = recorder.iter().map(|it| it.clone() as Arc<dyn Reader>).chain([probe.clone() as Arc<dyn Reader>]);
    let server = Server::start(Config {
        kubeconfig_file: Some(folder.join("admin")),
        operator_kubeconfig_file: Some(operator_kubeconfig),
        readers: readers.collect(),
        faults: Some(probe.clone()),
        ..config
    });
    let (server, observer, started) = (Box::pin(server).await?, probe.clone(), Instant::now());
    server.pipeline().cluster().store.observe(move |change| observer.observe(change));
    if options.has_own_network {
        let network = Network::reaching(server.address()).await?;
        if let Operator::Command(process) = &mut probe.lock().operator {
            process.network = Some(network);
        }
    }
    let mut player = Player {
        server,
        probe,
        folder,
        options,
        run: Run::default(),
        applied: Vec::new(),
        is_kept_down: false,
        started,
    };
    let outcome = player.play(&setup.workload).await;
    player.probe.lock().operator.end();
    let mut run = std::mem::take(&mut player.run);
    run.trace = std::mem::take(&mut player.probe.lock().trace);
    run.output = player.probe.lock().log.tail();
    if let Some(recorder) = recorder {
        run.page_data = recorder.page_data(&recorder.report(Some(player.server.pipeline().cluster()), Moment::End), 0);
    }
    player.server.pipeline().cluster().store.close().await;
    outcome.map(|()| run)
}

/// The server holds the probe, and may outlive a run that is cut short.
impl Drop for Player<'_> {
    fn drop(&mut self) {
        self.probe.lock().operator.end();
    }
}

impl Player<'_> {
    async fn play(&mut self, workload: &Workload) -> Result<(), Error> {
        self.start_operator().await?;
        self.probe.lock().is_setting_up = false;
        let plan = self.options.trial.map(|(plan, _)| plan);
        for (index, step) in workload.0.iter().enumerate() {
            self.probe.lock().step = index;
            let own_plan = plan.filter(|plan| plan.step == index);
            if let Some(plan) = own_plan.filter(|plan| plan.is_down_in(index)) {
                self.restart(plan);
                self.is_kept_down = true;
            }
            let keys = match self.apply(step).await {
                // A webhook of the operator's is down too, or the object is not there without it.
                Err(Error::Step { .. }) if self.is_kept_down => return self.give_up(),
                keys => keys?,
            };
            if plan.is_some_and(|plan| plan.is_down_in(index) && plan.is_down_in(index + 1)) {
                sleep(BRIEF).await;
                // A finalizer is there so that the operator cannot miss this step.
                if step.is_deletion()
                    && keys.iter().any(|key| self.server.pipeline().cluster().store.cached(key).is_some())
                {
                    return self.give_up();
                }
                self.run.states.push(None);
                continue;
            }
            self.is_kept_down = false;
            let mut state = self.settle(index, &keys).await?;
            if let Some(plan) = own_plan.filter(|plan| matches!(plan.fault, Fault::IdleRestart | Fault::OlderView(..)))
            {
                self.restart(plan);
                state = self.settle(index, &keys).await?;
            }
            let is_wrong =
                self.options.trial.is_some_and(|(_, model)| !model.accepts(index, &state, &self.probe.lock().trace));
            self.run.states.push(Some(state));
            if is_wrong || self.run.never_settled || self.run.failed_test.is_some() {
                break;
            }
        }
        Ok(())
    }

    /// The plan cannot be carried out.
    fn give_up(&self) -> Result<(), Error> {
        self.probe.lock().trace.struck = None;
        Ok(())
    }

    fn restart(&self, plan: &Plan) {
        let shared = &mut *self.probe.lock();
        shared.strike(plan);
        // Its other programs, such as a webhook, stay up.
        let clean = self.options.trial.iter().flat_map(|(_, model)| &model.clean);
        let writes = clean.flat_map(|run| &run.trace.writes).filter(|write| !write.is_setting_up);
        shared.kill(writes.map(|write| write.user.clone()).collect());
        if let Fault::OlderView(step, lag) = plan.fault
            && let Some((revision, keys)) = self.applied.get(step)
        {
            let types = keys.iter().filter(|_| lag == Lag::TypesOfTheStep).map(|key| key.resource.clone());
            shared.older_view = Some((*revision, types.collect()));
        }
    }

    async fn start_operator(&mut self) -> Result<(), Error> {
        self.probe.lock().operator.start()?;
        loop {
            sleep(TICK).await;
            if self.probe.lock().trace.struck.is_some() {
                self.tend().await?;
            }
            let shared = &mut *self.probe.lock();
            let has_ended = shared.operator.has_crashed(&shared.log);
            self.run.exits += usize::from(has_ended);
            let is_ready = !shared.operator.is_getting_ready();
            let problem = match shared.awake {
                Some(awake) if is_ready && (!shared.trace.watched.is_empty() || awake.elapsed() > BRIEF) => {
                    return Ok(());
                }
                // It may be waiting for a CRD that the workload installs.
                None if is_ready && shared.first_word.is_some_and(|it| it.elapsed() > self.options.patience) => {
                    return Ok(());
                }
                None if shared.operator.is_absent() && shared.last_change.elapsed() > BRIEF => return Ok(()),
                Some(_) if shared.operator.is_down() => return Ok(()),
                None if has_ended && shared.operator.is_down() && shared.trace.struck.is_none() => {
                    "ended before it asked for any object"
                }
                // It is for the steps to show what the fault has done.
                _ if self.run.exits >= TOO_MANY_EXITS && shared.trace.struck.is_some() => return Ok(()),
                _ if self.run.exits >= TOO_MANY_EXITS => "keeps ending without any fault",
                _ if self.started.elapsed() > START_TIME => "is not at work after two minutes",
                _ => continue,
            };
            return Err(Error::Operator { problem, output: shared.log.tail() });
        }
    }

    /// Starts the operator again if it has ended, as a Pod would be.
    async fn tend(&mut self) -> Result<(), Error> {
        let leases = {
            let shared = &mut *self.probe.lock();
            if shared.operator.has_crashed(&shared.log) {
                (self.run.exits, shared.awake) = (self.run.exits + 1, None);
            }
            if !shared.operator.is_down() || self.is_kept_down || self.started.elapsed() < RESTART_PAUSE {
                return Ok(());
            }
            shared.abandoned_leases()
        };
        for lease in &leases {
            // It may have given the Lease up already.
            let _ = workload::delete(&self.server, lease).await;
        }
        self.started = Instant::now();
        self.probe.lock().operator.start()
    }

    async fn apply(&mut self, step: &Step) -> Result<Vec<Key>, Error> {
        if let Action::Test(command) = &step.action {
            self.test(command).await?;
        }
        let (mut keys, began) = (Vec::new(), Instant::now());
        for object in step.objects() {
            // The operator may still have to install its CRDs, or to start its webhooks.
            while let Err(source) = self.send(step, object).await {
                let patience =
                    if self.probe.lock().operator.is_getting_ready() { START_TIME } else { self.options.patience };
                if self.is_kept_down || began.elapsed() > patience {
                    return Err(Error::Step { step: step.name.clone(), source });
                }
                self.tend().await?;
                sleep(TICK * 5).await;
            }
            keys.extend(workload::key_of(&self.server, object));
        }
        self.applied.push((self.server.pipeline().cluster().store.revision(), keys.clone()));
        let shared = &mut *self.probe.lock();
        shared.trace.touched.extend(keys.iter().cloned());
        shared.last_change = Instant::now();
        Ok(keys)
    }

    async fn send(&self, step: &Step, object: &Value) -> Result<(), crdplane_object::ApiError> {
        match workload::key_of(&self.server, object).filter(|_| step.is_deletion()) {
            Some(key) => workload::delete(&self.server, &key).await,
            None if step.is_deletion() => {
                Err(crdplane_object::ApiError::bad_request(format!("no kind {} is served", object.kind())))
            }
            None => self.server.apply(object).await,
        }
    }

    async fn test(&mut self, command: &str) -> Result<(), Error> {
        let shell = ["sh", "-c", command].map(OsString::from).into();
        let log = Log::create(self.folder.join("test.log"))?;
        let mut test = Process::new(shell, &self.folder.join("admin"), log.clone());
        let clean_time = self.options.trial.and_then(|(_, model)| model.clean.iter().map(|run| run.test_time).max());
        let (began, limit) =
            (Instant::now(), clean_time.map(|time| time * SLOWER_TEST + self.options.patience * PATIENCES));
        test.start()?;
        loop {
            sleep(TICK).await;
            self.tend().await?;
            self.run.test_time = began.elapsed();
            if limit.is_some_and(|limit| self.run.test_time > limit) {
                log.remark("the test does not end");
                self.run.failed_test = Some(log.tail());
                return Ok(());
            }
            if let Some(status) = test.exit() {
                self.run.failed_test = (!status.success()).then(|| log.tail());
                return Ok(());
            }
        }
    }

    /// Waits until nothing changes any more, and gives the state.
    async fn settle(&mut self, step: usize, keys: &[Key]) -> Result<State, Error> {
        let (Options { trial, patience, .. }, began) = (self.options, Instant::now());
        let (mut has_resynced, mut judged) = (false, None);
        loop {
            sleep(TICK).await;
            self.tend().await?;
            let (awake, last_change, held_until, has_struck) = {
                let shared = self.probe.lock();
                let awake = shared.awake.filter(|_| !shared.operator.is_getting_ready());
                (
                    awake.or(shared.operator.is_absent().then_some(began)),
                    shared.last_change,
                    shared.held_until,
                    shared.trace.struck.is_some(),
                )
            };
            let is_holding =
                trial.is_some_and(|(plan, _)| plan.step == step && matches!(plan.fault, Fault::HoldEvents(_)));
            if is_holding && !has_resynced && held_until.is_some_and(|until| Instant::now() + HOLD * 3 / 4 > until) {
                has_resynced = true;
                self.resync(keys).await;
            }
            let silence = awake.map(|awake| awake.max(last_change).max(held_until.unwrap_or(awake)).elapsed());
            let is_final = silence.is_some_and(|silence| silence.min(self.probe.lock().time_to_react()) >= patience);
            // An operator that keeps crashing never wakes.
            let is_over =
                began.elapsed() > if awake.is_some() || self.run.exits > 0 { patience * PATIENCES } else { START_TIME };
            if is_final || is_over {
                self.run.never_settled = is_over && last_change.elapsed() < patience;
                return Ok(self.state());
            }
            let Some((plan, model)) = trial else { continue };
            let is_before_fault =
                step < plan.step || step == plan.step && !has_struck && plan.fault == Fault::IdleRestart;
            let enough =
                if is_before_fault { BRIEF / 4 } else { BRIEF } + (model.slowest_reaction * 3 / 2).min(patience);
            if silence.is_some_and(|silence| silence >= enough) && judged.replace(last_change) != Some(last_change) {
                let state = self.state();
                if model.accepts(step, &state, &self.probe.lock().trace) {
                    return Ok(state);
                }
            }
        }
    }

    /// Gives the step's objects a new revision, as any other client's write would, so that the operator acts again.
    async fn resync(&self, keys: &[Key]) {
        let cluster = self.server.pipeline().cluster();
        for object in keys.iter().filter_map(|key| cluster.store.cached(key)) {
            // If another write came first, that does as well.
            let _ = cluster.rewrite(&object, &object.value()).await;
        }
    }

    fn state(&self) -> State {
        let store = &self.server.pipeline().cluster().store;
        let shared = self.probe.lock();
        let keys = shared.trace.changes.iter().map(|(_, change)| change.object.key()).chain(&shared.trace.touched);
        let keys: BTreeSet<_> = keys.cloned().collect();
        drop(shared);
        keys.iter().filter_map(|key| store.cached(key)).collect()
    }
}
