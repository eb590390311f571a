//! Turns a container into a process: its program, arguments, variables and mounts.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crdplane_controllers::{Launch, Volume};
use crdplane_object::{Value, value};

use crate::guard;
use crate::helper::{Mount, Plan};
use crate::sandbox::{Isolation, Sandbox};

const ACCOUNT_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// The plan, and what the container asks for and will not get.
pub fn make(launch: &Launch<'_>, program: &Path, sandbox: &Sandbox, folder: &Path) -> io::Result<(Plan, Vec<String>)> {
    let (container, mut missing) = (launch.container, Vec::new());
    fs::create_dir_all(folder.join("home"))?;
    let mut plan = Plan {
        program: program.to_owned(),
        arguments: launch.arguments.clone(),
        environment: own_variables(folder),
        working_folder: container["workingDir"].as_str().unwrap_or("/").into(),
        mounts: mounts(launch, program, sandbox, &mut missing)?,
        root: folder.join("root"),
        pod: None,
    };
    fs::create_dir_all(&plan.root)?;
    for (name, text) in &launch.environment {
        if guard::steers_code(name, text) {
            missing.push(format!("the variable {name}, which could choose the program"));
        } else {
            plan.environment.insert(name.clone(), text.clone());
        }
    }
    for probe in ["startupProbe", "livenessProbe", "readinessProbe"] {
        missing.extend(container[probe].get("exec").map(|_| format!("its {probe}, whose command counts as a success")));
    }
    missing.extend(container["lifecycle"].entries().map(|(hook, _)| format!("its {hook} hook")));

    if sandbox.isolation == Isolation::Full {
        plan.environment.insert("KUBERNETES_SERVICE_HOST".into(), "127.0.0.1".into());
    } else {
        rewrite(&mut plan, launch.pod["status"]["podIP"].text(), "127.0.0.1");
    }
    if sandbox.isolation == Isolation::None {
        do_without_mounts(&mut plan, launch, &mut missing)?;
    }
    Ok((plan, missing))
}

/// The user's home is not the Pod's, since clients look there for a kubeconfig.
fn own_variables(folder: &Path) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::from([("HOME".to_owned(), folder.join("home").display().to_string())]);
    variables.extend(env::var("PATH").map(|path| ("PATH".into(), path)));
    // Otherwise Python would take modules from a `HOME` that the manifest sets.
    variables.insert("PYTHONUSERBASE".into(), env::home_dir().unwrap_or_default().join(".local").display().to_string());
    variables
}

fn mounts(launch: &Launch<'_>, program: &Path, sandbox: &Sandbox, missing: &mut Vec<String>) -> io::Result<Vec<Mount>> {
    let mut mounts = Vec::new();
    for mount in launch.container["volumeMounts"].items() {
        let (name, path) = (mount["name"].text(), mount["mountPath"].text());
        let Some((_, volume)) = launch.volumes.iter().find(|(known, _)| known == name) else { continue };
        let target = match sandbox.isolation {
            Isolation::None => {
                Some(PathBuf::from(path)).filter(|it| it.strip_prefix("/").is_ok_and(guard::stays_inside))
            }
            _ => guard::mount_point(path, program),
        };
        let target = match (volume, target) {
            (Volume::Unsupported(kind), _) => Err(format!("the {kind} volume at {path}")),
            (_, None) => Err(format!("the volume at {path}, where it could replace code")),
            (_, Some(target)) => Ok(target),
        };
        let Ok(target) = target.map_err(|what| missing.push(what)) else { continue };
        let expand = |text: String, (name, value): &(String, String)| text.replace(&format!("$({name})"), value);
        let expanded = || launch.environment.iter().fold(mount["subPathExpr"].text().to_owned(), expand);
        let sub_path = mount["subPath"].as_str().map_or_else(expanded, str::to_owned);
        let volumes = sandbox.volumes.lock();
        let (whole, source) = (volumes.path(name, "")?, volumes.path(name, &sub_path)?);
        if !source.exists() {
            fs::create_dir_all(&source)?;
        }
        if !source.canonicalize()?.starts_with(whole.canonicalize()?) {
            return Err(io::Error::other(format!("the subPath {sub_path:?} leaves its volume")));
        }
        let is_projected = matches!(volume, Volume::Files(_));
        mounts.push(Mount { source, target, is_read_only: is_projected || mount["readOnly"].is_true(), is_projected });
    }
    mounts.sort_by(|a, b| a.target.cmp(&b.target));
    Ok(mounts)
}

/// Replaces `old` in arguments and variables, where it stands as a whole path or address or begins one.
fn rewrite(plan: &mut Plan, old: &str, new: &str) -> bool {
    let mut has_changed = false;
    let variables = plan.environment.iter_mut().filter(|(name, _)| !matches!(&***name, "PATH" | "PYTHONUSERBASE"));
    for text in plan.arguments.iter_mut().chain(variables.map(|(_, text)| text)) {
        let stands_alone = |at: &usize| {
            let (before, after) = (&text[..*at], &text[at + old.len()..]);
            (before.is_empty() || before.ends_with(['=', ',', ':', ' ']) || before.ends_with("://"))
                && (after.is_empty() || after.starts_with(['/', ',', ':', ' ']))
        };
        let places: Vec<_> = text.match_indices(old).map(|(at, _)| at).filter(stands_alone).collect();
        has_changed |= !places.is_empty();
        places.into_iter().rev().for_each(|at| text.replace_range(at..at + old.len(), new));
    }
    has_changed
}

/// Links the volumes into the container's own folder, and leads the program there as well as can be done.
fn do_without_mounts(plan: &mut Plan, launch: &Launch<'_>, missing: &mut Vec<String>) -> io::Result<()> {
    let (root, mut mounts) = (plan.root.clone(), std::mem::take(&mut plan.mounts));
    let place = |path: &Path| root.join(path.strip_prefix("/").unwrap_or(path));
    for mount in &mounts {
        let link = place(&mount.target);
        link.parent().map_or(Ok(()), fs::create_dir_all)?;
        if link.symlink_metadata().is_err() {
            symlink(&mount.source, link)?;
        }
    }
    // `/tmp` first, since what the others become may begin with it.
    mounts.sort_by_key(|mount| !root.starts_with(&mount.target));
    let mut kubeconfig = value!({"apiVersion": "v1", "kind": "Config"});
    for Mount { target, source, .. } in &mounts {
        let is_named = rewrite(plan, &target.to_string_lossy(), &place(target).to_string_lossy());
        if target == Path::new(ACCOUNT_PATH) {
            kubeconfig = account_kubeconfig(launch, source);
            missing.push(format!("the files in {ACCOUNT_PATH}; $KUBECONFIG has the account"));
        } else if !is_named {
            let hint = if target.starts_with("/tmp") { ", unless it looks in $TMPDIR" } else { "" };
            missing.push(format!("the volume at {}{hint}", target.display()));
        }
    }
    missing.push("ports of its own: they are this machine's, and open on the interfaces that it binds".into());
    fs::create_dir_all(root.join("tmp"))?;
    fs::write(root.with_file_name("kubeconfig"), kubeconfig.to_string())?;
    plan.environment.insert("KUBECONFIG".into(), root.with_file_name("kubeconfig").display().to_string());
    plan.environment.insert("TMPDIR".into(), root.join("tmp").display().to_string());
    plan.working_folder = Some(place(&plan.working_folder)).filter(|it| it.is_dir()).unwrap_or(root);
    Ok(())
}

fn account_kubeconfig(launch: &Launch<'_>, volume: &Path) -> Value {
    let file = |name: &str| volume.join(name).display().to_string();
    let cluster = value!({"server": format!("https://{}", launch.server), "certificate-authority": file("ca.crt")});
    value!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "pod",
        "clusters": [{"name": "pod", "cluster": cluster}],
        "users": [{"name": "pod", "user": {"tokenFile": file("token")}}],
        "contexts": [{"name": "pod", "context": {"cluster": "pod", "user": "pod", "namespace": launch.pod.namespace()}}],
    })
}
